package raftstore

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/lni/dragonboat/v4/logger"
)

// routeLibraryLogs sends Dragonboat's log to slog's default logger. Dragonboat has one log for the
// whole process, and panics if it is given a second destination: then the program that embeds this
// package has chosen one, which stays.
var routeLibraryLogs = sync.OnceFunc(func() {
	defer func() { _ = recover() }()
	logger.SetLoggerFactory(func(name string) logger.ILogger { return libraryLogger(name) })
})

// libraryLogger lowers Dragonboat's levels, because it warns of every election and start-up.
type libraryLogger string

func (libraryLogger) SetLevel(logger.LogLevel) {}

func (libraryLogger) Debugf(string, ...any) {}

func (l libraryLogger) Infof(format string, args ...any) { l.log(slog.LevelDebug, format, args) }

func (l libraryLogger) Warningf(format string, args ...any) { l.log(slog.LevelDebug, format, args) }

func (l libraryLogger) Errorf(format string, args ...any) {
	if l == "transport" { // It reports every attempt to reach a member that is down.
		l.log(slog.LevelDebug, format, args)
	} else {
		l.log(slog.LevelWarn, format, args)
	}
}

func (libraryLogger) Panicf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func (l libraryLogger) log(level slog.Level, format string, args []any) {
	if ctx := context.Background(); slog.Default().Enabled(ctx, level) {
		slog.Log(ctx, level, fmt.Sprintf(format, args...), "raft", string(l))
	}
}
