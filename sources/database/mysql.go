package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/onticdb/ontic/internal/fault"
)

// The server's error numbers.
const (
	mysqlUnknownDatabase = 1049
	mysqlUnknownColumn   = 1054
	mysqlUnknownTable    = 1146
	mysqlLockTimeout     = 1205
	mysqlTableChanged    = 1412
)

var mysqlTypes = map[string]sqlType{
	"TINYINT": sqlInteger, "SMALLINT": sqlInteger, "MEDIUMINT": sqlInteger, "INT": sqlInteger, "BIGINT": sqlInteger, "YEAR": sqlInteger,
	"DECIMAL": sqlDecimal, "FLOAT": sqlDouble, "DOUBLE": sqlDouble,
	"DATE": sqlDate, "TIME": sqlTime, "DATETIME": sqlTimestamp, "TIMESTAMP": sqlTimestamp,
	"BINARY": sqlBinary, "VARBINARY": sqlBinary, "TINYBLOB": sqlBinary, "BLOB": sqlBinary, "MEDIUMBLOB": sqlBinary, "LONGBLOB": sqlBinary,
	"BIT": sqlBinary, "GEOMETRY": sqlBinary,
}

// MySQLConfig returns the settings for a connection of the caller's own. The URL's parameters are the driver's.
func (a Address) MySQLConfig() (*mysql.Config, error) {
	parameters := a.url.Query()
	// The driver would send an unknown parameter as a setting, which the server's error would quote.
	password, _ := a.url.User.Password()
	password = cmp.Or(password, parameters.Get("password"))
	user := cmp.Or(a.url.User.Username(), parameters.Get("user"))
	parameters.Del("password")
	parameters.Del("user")
	if !parameters.Has("tls") {
		parameters.Set("tls", "preferred")
	}
	address := net.JoinHostPort(cmp.Or(a.url.Hostname(), "localhost"), cmp.Or(a.url.Port(), "3306"))
	config, err := mysql.ParseDSN("tcp(" + address + ")/?" + parameters.Encode())
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "the URL's parameters are not valid: %v", err)
	}
	config.User, config.Passwd, config.DBName = user, password, strings.TrimPrefix(a.url.Path, "/")
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	config.MultiStatements, config.AllowAllFiles, config.ParseTime = false, false, false
	config.Logger = &mysql.NopLogger{}
	return config, nil
}

type mysqlSession struct{ driverSession }

func openMySQL(ctx context.Context, address Address) (session, error) {
	config, err := address.MySQLConfig()
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	s, err := openDriver(ctx, connector,
		// A mapping's SQL is the standard's. By MySQL's defaults, "name" and a || b would run and mean something else.
		"SET SESSION sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'ANSI_QUOTES', 'PIPES_AS_CONCAT')",
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
		"START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
	return mysqlSession{s}, err
}

// describeTable reads the declarations, since only they tell a boolean from a small integer.
func (s mysqlSession) describeTable(ctx context.Context, name []identifier) ([]Field, error) {
	result, err := s.conn.QueryContext(ctx, "SHOW COLUMNS FROM "+MySQL.qualified(name))
	if err != nil {
		if s.classify(err) == fault.NotFound {
			return nil, nil
		}
		return nil, err
	}
	defer result.Close()
	var fields []Field
	for result.Next() {
		var column, declared string
		var unused sql.NullString
		if err := result.Scan(&column, &declared, &unused, &unused, &unused, &unused); err != nil {
			return nil, err
		}
		fields = append(fields, Field{Name: column, kind: mysqlType(strings.ToUpper(declared))})
	}
	return fields, result.Err()
}

func (s mysqlSession) describe(ctx context.Context, query string) ([]Field, error) {
	return s.describeBy(ctx, query, mysqlType)
}

func mysqlType(name string) sqlType {
	if name == "TINYINT(1)" || name == "BIT(1)" {
		return sqlBoolean
	}
	name = strings.TrimPrefix(name, "UNSIGNED ")
	if end := strings.IndexAny(name, "( "); end >= 0 {
		name = name[:end]
	}
	return mysqlTypes[name]
}

func (s mysqlSession) read(ctx context.Context, from string, fields []Field) (cursor, error) {
	return s.query(ctx, "SELECT "+selectList("", fields)+" FROM "+from, fields, func(declared, _ sqlType) sqlType { return declared })
}

func (mysqlSession) classify(err error) fault.Code {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return fault.Unavailable
	}
	switch refusal.Number {
	case mysqlUnknownDatabase, mysqlUnknownColumn, mysqlUnknownTable:
		return fault.NotFound
	case mysqlLockTimeout, mysqlTableChanged:
		return fault.Unavailable
	}
	switch string(refusal.SQLState[:2]) {
	case "08", "40", "70": // connections, deadlocks and interruptions
		return fault.Unavailable
	}
	return fault.InvalidArguments
}
