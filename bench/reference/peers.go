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
	"runtime"
	"strings"
)

var peers = map[string]struct {
	build   func(job) error
	scripts []string
}{
	"duckdb":             {buildWithDuckDB, []string{"parse_fast.sql", "model.sql"}},
	"duckdb-app":         {buildWithDuckDB, []string{"app.sql"}},
	"duckdb-segment":     {buildWithDuckDB, []string{"segment.sql"}},
	"clickhouse":         {buildWithClickHouse, []string{"clickhouse.sql"}},
	"clickhouse-segment": {buildWithClickHouse, []string{"segment_clickhouse.sql"}},
	"spark":              {buildWithSpark, []string{"spark.sql"}},
}

// A job is to write the tables that some SQL defines.
type job struct {
	sql    string
	glob   string
	logs   []string // the files that glob matches
	out    string
	isText bool // and not Parquet
}

// duckDB runs SQL, and returns the rows of its queries.
func duckDB[Row any](sql string, stdin io.Reader) ([]Row, error) {
	cmd := exec.Command(cmp.Or(os.Getenv("DUCKDB"), "duckdb"), "-bail", "-jsonlines", "-c", sql)
	cmd.Stdin = stdin
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var rows []Row
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func buildWithDuckDB(j job) error {
	options := "FORMAT parquet, COMPRESSION snappy"
	if j.isText {
		options = `FORMAT csv, DELIMITER e'\x01', HEADER false, QUOTE '', ESCAPE '', NULLSTR '\N'`
	}
	sql := fmt.Sprintf("SET VARIABLE input = %s;\n%s\nSET preserve_insertion_order = false;", pathList(j.logs, filepath.Clean), j.sql)
	for _, table := range tablesOf(j.sql) {
		sql += fmt.Sprintf("COPY %s TO %s (%s, PARTITION_BY datestr, OVERWRITE);\n", table, literal(filepath.Join(j.out, table)), options)
	}
	if err := os.MkdirAll(j.out, 0o777); err != nil {
		return err
	}
	_, err := duckDB[any](sql, nil)
	return err
}

func buildWithClickHouse(j job) error {
	name, writer := "part.parquet", "Parquet"
	if j.isText {
		name, writer = "part.txt", "CustomSeparated"
	}
	sql := strings.NewReplacer("{input}", literal(j.glob), "{files}", pathList(j.logs, filepath.Base)).Replace(j.sql)
	for _, table := range tablesOf(j.sql) {
		sql += fmt.Sprintf(`INSERT INTO FUNCTION file(%s, %s) PARTITION BY datestr SELECT * FROM %s
			SETTINGS engine_file_truncate_on_insert = 1, output_format_parquet_compression_method = 'snappy',
			output_format_parquet_write_bloom_filter = 0, format_custom_escaping_rule = 'Raw', format_custom_field_delimiter = '\x01';
			`, literal(filepath.Join(j.out, table, "datestr={_partition_id}", name)), writer, table)
	}
	cmd := exec.Command("node", "-e", script("clickhouse.cjs"))
	cmd.Stdin = strings.NewReader(sql)
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

// sparkSettings are what a user of Spark sets for a batch job on one machine.
var sparkSettings = []string{
	"spark.driver.memory=10g", // holds the cached tables of 10 million lines
	"spark.driver.extraJavaOptions=-XX:+UseParallelGC",
	"spark.ui.enabled=false",
	"spark.serializer=org.apache.spark.serializer.KryoSerializer",
	fmt.Sprint("spark.sql.shuffle.partitions=", 4*runtime.NumCPU()),
	"spark.sql.inMemoryColumnarStorage.compressed=false",
	"spark.shuffle.compress=false",                   // there is no network to spare
	"spark.sql.maxConcurrentOutputFileWriters=64",    // writes the days without sorting by them
	"spark.sql.optimizer.plannedWrite.enabled=false", // which would sort all the same
	"spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version=2",
}

func buildWithSpark(j job) error {
	dir, err := os.MkdirTemp(filepath.Dir(j.out), "spark-") // for its metastore and its shuffles
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	format := "parquet"
	if j.isText {
		format = "csv"
	}
	out, err := filepath.Abs(j.out)
	if err != nil {
		return err
	}
	glob, err := filepath.Abs(j.glob)
	if err != nil {
		return err
	}
	glob = strings.ReplaceAll(glob, "/*", "/?*") // spark-sql would take it for the start of a comment
	sql := strings.NewReplacer("${input}", glob, "${output}", out, "${format}", format).Replace(j.sql)
	if err := os.WriteFile(filepath.Join(dir, "job.sql"), []byte(sql), 0o666); err != nil {
		return err
	}
	args := []string{"--master", "local[*]", "--conf", "spark.local.dir=."}
	for _, setting := range sparkSettings {
		args = append(args, "--conf", setting)
	}
	cmd := exec.Command(filepath.Join(os.Getenv("SPARK_HOME"), "bin", "spark-sql"), append(args, "-S", "-f", "job.sql")...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost")
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
