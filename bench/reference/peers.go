package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// duckDB runs SQL, and returns the rows of its queries.
func duckDB[Row any](sql string, stdin io.Reader) (rows []Row, err error) {
	cmd := exec.Command(cmp.Or(os.Getenv("DUCKDB"), "duckdb"), "-bail", "-jsonlines", "-c", sql)
	cmd.Stdin, cmd.Stderr = stdin, os.Stderr
	out, err := cmd.Output()
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		rows = append(rows, *new(Row))
		err = decoder.Decode(&rows[len(rows)-1])
	}
	return rows, err
}

func buildWithDuckDB(views string, logs []string, out, format string) error {
	options := "FORMAT parquet, COMPRESSION snappy"
	if format == "text" {
		options = `FORMAT csv, DELIMITER e'\x01', HEADER false, QUOTE '', ESCAPE '', NULLSTR '\N'`
	}
	sql := fmt.Sprintf("SET VARIABLE input = %s;\n%s\nSET preserve_insertion_order = false;", literals(logs, filepath.Clean), views)
	for _, table := range tablesOf(views) {
		sql += fmt.Sprintf("COPY %s TO %s (%s, PARTITION_BY datestr, OVERWRITE);\n", table, literal(filepath.Join(out, table)), options)
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	_, err := duckDB[any](sql, nil)
	return err
}

func buildWithClickHouse(glob string, logs []string, out, format string) error {
	name, writer := "part.parquet", "Parquet"
	if format == "text" {
		name, writer = "part.txt", "CustomSeparated"
	}
	sql := strings.NewReplacer("{input}", literal(glob), "{files}", literals(logs, filepath.Base)).Replace(script("clickhouse.sql"))
	for _, table := range tablesOf(sql) {
		sql += fmt.Sprintf(`INSERT INTO FUNCTION file(%s, %s) PARTITION BY datestr SELECT * FROM %s
			SETTINGS engine_file_truncate_on_insert = 1, output_format_parquet_compression_method = 'snappy',
			output_format_parquet_write_bloom_filter = 0, format_custom_escaping_rule = 'Raw', format_custom_field_delimiter = '\x01';
			`, literal(filepath.Join(out, table, "datestr={_partition_id}", name)), writer, table)
	}
	cmd := exec.Command("node", "-e", script("clickhouse.cjs"))
	cmd.Stdin, cmd.Stderr = strings.NewReader(sql), os.Stderr
	return cmd.Run()
}
