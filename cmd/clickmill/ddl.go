package main

import (
	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/table"
)

type ddlCommand struct {
	warehouseArgument
	Dialect  table.Dialect `enum:"hive,trino,athena,duckdb" default:"hive" help:"The engine: hive (for Spark too), trino, athena or duckdb."`
	Database string        `placeholder:"NAME" help:"The database to create the tables in. Default: the session's."`
	Location string        `placeholder:"URL" help:"The warehouse as the engine sees it, such as s3a://lake/clicks."`
	From     date          `placeholder:"D" help:"Add only partitions from this day."`
	To       date          `placeholder:"D" help:"Add only partitions up to this day."`
	Recreate bool          `help:"Drop the tables and create them again, so that the metastore learns of new columns or a new format. No file is deleted."`
}

func (*ddlCommand) Help() string {
	return `Running its output again is safe. Examples:

    clickmill ddl s3://lake/clicks --database web --location s3a://lake/clicks > clicks.sql
    clickmill ddl warehouse --dialect duckdb > views.sql`
}

func (d *ddlCommand) Run(c *console) error {
	env, zone, err := d.open(c, resourceFlags{})
	if err != nil {
		return err
	}
	options := coordinator.DDLOptions{Dialect: d.Dialect, Database: d.Database, Location: d.Location, Recreate: d.Recreate}
	options.From, options.To, err = dayRange(d.From, d.To, zone)
	if err != nil {
		return err
	}
	return coordinator.WriteDDL(c.ctx, env, d.Warehouse, options, c.stdout)
}
