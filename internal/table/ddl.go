package table

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// A Database is a warehouse as a query engine is to see it.
type Database struct {
	Dialect  Dialect
	Name     string // empty for the session's current database
	Location string // the warehouse's URL
	Format   Format
	Tables   []Partitioned
	FirstDay model.Day // of any partition
	// Removed names the tables that the warehouse once had, and no longer writes.
	Removed []string
	// Recreate drops each table first. They are external, so their files stay.
	Recreate bool
}

// Partitioned is a table with its partitions: those that exist, and those that were dropped.
type Partitioned struct {
	Schema        *Schema
	Days, Dropped []model.Day
	HasFiles      bool
}

// partitionsPerStatement keeps each call to the metastore well within its timeout.
const partitionsPerStatement = 100

// hiveName is what the metastore accepts. Other names can't be made safe:
// clients substitute ${variables} even between backquotes.
var hiveName = regexp.MustCompile(`^\w{1,128}$`)

// String is the type's name in Hive.
func (t Type) String() string {
	return [...]string{String: "string", Int: "int", BigInt: "bigint", Percent: "double", Double: "double"}[t]
}

// CheckDatabaseName checks the value of --database, which may be empty.
func CheckDatabaseName(name string) error {
	if name != "" && !hiveName.MatchString(name) {
		return model.Refusef("--database %q is not a name that Hive accepts: use up to 128 letters, digits and underscores", name)
	}
	return nil
}

// DDL writes the statements that bring an engine's catalog up to date with d. Running them again changes nothing.
func DDL(w io.Writer, d Database) error {
	if err := CheckDatabaseName(d.Name); err != nil {
		return err
	}
	if d.Dialect == Athena && !strings.HasPrefix(d.Location, "s3://") {
		return model.Refusef("--dialect athena needs a warehouse at s3://, or a --location there, not %s", d.Location)
	}
	var sql strings.Builder
	switch {
	case d.Format.IsIceberg():
		d.icebergDDL(&sql)
	case d.Dialect == Trino:
		d.trinoDDL(&sql)
	case d.Dialect == DuckDB:
		d.duckDBDDL(&sql)
	case d.Dialect == Athena:
		d.hiveDDL(&sql, d.projectPartitions)
	default:
		d.hiveDDL(&sql, listPartitions)
	}
	_, err := io.WriteString(w, strings.TrimSuffix(sql.String(), "\n"))
	return err
}

// startHiveDDL creates the database and drops the removed tables. It returns what goes before a table's name.
func (d Database) startHiveDDL(sql *strings.Builder) (prefix string) {
	if d.Name != "" {
		fmt.Fprintf(sql, "CREATE DATABASE IF NOT EXISTS %s;\n\n", identifier(d.Name))
		prefix = identifier(d.Name) + "."
	}
	for _, name := range d.Removed {
		fmt.Fprintf(sql, "DROP TABLE IF EXISTS %s;\n\n", prefix+identifier(name))
	}
	return prefix
}

// hiveDDL writes HiveQL. After each partitioned table, declarePartitions says which partitions it has.
func (d Database) hiveDDL(sql *strings.Builder, declarePartitions func(sql *strings.Builder, name string, t Partitioned)) {
	prefix := d.startHiveDDL(sql)
	for _, t := range d.Tables {
		name := prefix + identifier(t.Schema.Name)
		if d.Recreate {
			fmt.Fprintf(sql, "DROP TABLE IF EXISTS %s;\n", name)
		}
		sql.WriteString(d.createTable(name, t.Schema))
		if !t.Schema.Unpartitioned {
			declarePartitions(sql, name, t)
		}
		sql.WriteByte('\n')
	}
}

func listPartitions(sql *strings.Builder, name string, t Partitioned) {
	for days := range slices.Chunk(t.Dropped, partitionsPerStatement) {
		fmt.Fprintf(sql, "ALTER TABLE %s DROP IF EXISTS%s;\n", name, partitions(days, ","))
	}
	for days := range slices.Chunk(t.Days, partitionsPerStatement) {
		fmt.Fprintf(sql, "ALTER TABLE %s ADD IF NOT EXISTS%s;\n", name, partitions(days, ""))
	}
}

// projectPartitions has Athena work out the partitions from a range of days, so that new days need no statement.
// The range ends in the future because a line may be two days ahead, and its time zone one more.
func (d Database) projectPartitions(sql *strings.Builder, name string, _ Partitioned) {
	fmt.Fprintf(sql, `ALTER TABLE %s SET TBLPROPERTIES (
  'projection.enabled' = 'true',
  'projection.datestr.type' = 'date',
  'projection.datestr.format' = 'yyyyMMdd',
  'projection.datestr.range' = '%s,NOW+3DAYS'
);
`, name, d.FirstDay)
}

func (d Database) locationOf(s *Schema) string {
	return strings.TrimSuffix(d.Location, "/") + "/" + s.Name
}

func (d Database) createTable(name string, s *Schema) string {
	columns := make([]string, len(s.Columns))
	for i, c := range s.Columns {
		columns[i] = fmt.Sprintf("  %s %s COMMENT %s", identifier(c.Name), c.Type, literal(c.Comment))
	}
	storage := `ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001'` + "\nSTORED AS TEXTFILE"
	if d.Format.Name == "parquet" {
		storage = "STORED AS PARQUET"
	}
	clauses := []string{
		fmt.Sprintf("CREATE EXTERNAL TABLE IF NOT EXISTS %s (\n%s\n)", name, strings.Join(columns, ",\n")),
		"COMMENT " + literal("A row for each "+s.Comment),
	}
	if !s.Unpartitioned {
		clauses = append(clauses, "PARTITIONED BY (`datestr` string COMMENT 'The day, as YYYYMMDD')")
	}
	location := d.locationOf(s)
	if d.Dialect == Athena {
		location += "/"
	}
	clauses = append(clauses, storage, "LOCATION "+literal(location))
	return strings.Join(clauses, "\n") + ";\n"
}

func partitions(days []model.Day, separator string) string {
	specs := make([]string, len(days))
	for i, day := range days {
		specs[i] = fmt.Sprintf("\n  PARTITION (`datestr`='%s')", day)
	}
	return strings.Join(specs, separator)
}

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// literal quotes text. Clients split statements and substitute variables
// before they parse, so whatever could mislead them is written in octal.
func literal(text string) string {
	quoted := []byte{'\''}
	for _, c := range []byte(text) {
		switch {
		case c == '\'':
			quoted = append(quoted, `\'`...)
		case c < ' ' || c == 0x7F || strings.IndexByte(`\;$"`, c) >= 0:
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '\''))
}
