package endpoint

import (
	"errors"
	"strings"
)

// SQLite is a table in a SQLite file.
var SQLite = declare(Connector{
	Name:     "SQLite",
	Roles:    AsTable | AsOutput,
	schemes:  []scheme{{name: "sqlite"}},
	options:  tableOptions(),
	verbatim: AsTable | AsOutput,
	check:    checkSQLite,
})

// PostgreSQL is a table at a PostgreSQL server.
var PostgreSQL = declare(Connector{
	Name:     "PostgreSQL",
	Roles:    AsTable | AsOutput,
	schemes:  []scheme{{name: "postgres"}, {name: "postgresql"}},
	options:  append(tableOptions(), accountOptions(AsTable|AsOutput)...),
	verbatim: AsTable | AsOutput,
})

func tableOptions() []option {
	return []option{{"table", AsTable | AsOutput, Text, nil}, {"query", AsTable, Text, nil}}
}

func checkSQLite(a *Address) error {
	path, _, _ := strings.Cut(a.Expanded[len("sqlite://"):], "?")
	if path == "" {
		return errors.New("write it as sqlite://PATH")
	}
	return nil
}
