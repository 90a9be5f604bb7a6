// Package workdir ends the program with a clear message if Dragonboat would take settings from the
// working directory. It reads them unasked while it is initialised: good ones can change the format
// of the log, and bad ones, or a directory that cannot be searched, make it panic before main runs.
//
// Go initialises next the first package by import path whose imports are ready. This one must import
// only os: it then comes before path/filepath, which Dragonboat's settings wait for.
package workdir

import "os"

func init() { // Nothing else runs early enough.
	const cannotRun = 2
	if problem := check(); problem != "" {
		_, _ = os.Stderr.WriteString("ontic: " + problem + "\n") // There is nowhere else to report to.
		os.Exit(cannotRun)
	}
}

func check() (problem string) {
	for _, name := range []string{"dragonboat-hard-settings.json", "dragonboat-soft-settings.json"} {
		if _, err := os.Stat(name); err == nil {
			return name + " in the working directory would change how Raft runs: remove it, or start elsewhere"
		} else if !os.IsNotExist(err) {
			return "the working directory cannot be searched (" + err.Error() + "): start elsewhere"
		}
	}
	return ""
}
