package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

type column struct{ Table, Name, Type string }

type comparison struct {
	Warehouse, Table     string
	Rows, Missing, Extra int64
	Want, Got            string
}

// compare is the SQL that makes one comparison. It searches for differing rows only if the sums of the rows' hashes differ, which saves minutes.
const compare = `
	CREATE OR REPLACE TABLE got AS FROM want LIMIT 0;
	INSERT INTO got %s;
	SET VARIABLE differ = (SELECT (count(*), sum(hash(want))) FROM want) IS DISTINCT FROM (SELECT (count(*), sum(hash(got))) FROM got);
	WITH w AS (FROM want WHERE getvariable('differ')), g AS (FROM got WHERE getvariable('differ'))
	SELECT %s AS warehouse, '%s' AS "table", (SELECT count(*) FROM want) AS rows, m.*, e.* FROM
	  (SELECT count(*) AS missing, min(d::VARCHAR) AS want FROM (FROM w EXCEPT ALL FROM g) d) m,
	  (SELECT count(*) AS extra, min(d::VARCHAR) AS got FROM (FROM g EXCEPT ALL FROM w) d) e;`

// check compares each warehouse, table by table, with what model.sql makes of the logs.
func check(logs, warehouses []string) error {
	sql := script("parse_exact.sql", "model.sql")
	columns, err := duckDB[column](sql+`SELECT table_name AS "table", column_name AS name, data_type AS type
		FROM duckdb_columns() WHERE NOT internal AND column_name <> 'datestr' ORDER BY column_index;`, strings.NewReader(""))
	if err != nil {
		return err
	}
	tables := tablesOf(sql)
	for _, table := range tables {
		own := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.Table != table })
		sql += "CREATE OR REPLACE TABLE want AS FROM " + table + ";"
		for _, warehouse := range warehouses {
			sql += fmt.Sprintf(compare, publishedRows(warehouse, table, own), literal(warehouse), table)
		}
	}
	lines, feed := io.Pipe()
	go func() { feed.CloseWithError(numberLines(logs, feed)) }()
	results, err := duckDB[comparison](sql, lines)
	if err != nil {
		return err
	}
	for _, warehouse := range warehouses {
		matches := 0
		for _, r := range results {
			switch {
			case r.Warehouse != warehouse:
			case r.Missing+r.Extra == 0:
				matches++
			default:
				fmt.Printf("%s: %d of %d rows missing, %d extra\n  want %s\n  got  %s\n", r.Table, r.Missing, r.Rows, r.Extra, r.Want, r.Got)
			}
		}
		fmt.Printf("%s: %d of %d tables match, on %d log lines\n", warehouse, matches, len(tables), results[0].Rows)
		if matches < len(tables) || results[0].Rows == 0 {
			err = errors.New("the check has failed")
		}
	}
	return err
}

// publishedRows returns a query for a table's rows. Columns after those in model.sql are passed over.
func publishedRows(warehouse, table string, columns []column) string {
	files, _ := filepath.Glob(filepath.Join(warehouse, table, "datestr=*", "part-*")) // the pattern is sound
	if len(files) == 0 {
		return "FROM want LIMIT 0"
	}
	paths := pathList(files, filepath.Clean)
	isParquet := strings.HasSuffix(files[0], ".parquet")
	var values string
	for i, c := range columns {
		if isParquet {
			values += fmt.Sprintf(`"%s"::%s, `, c.Name, c.Type)
		} else {
			values += fmt.Sprintf(`nullif(f[%d], '\N')::%s, `, i+1, c.Type)
		}
	}
	if isParquet {
		return fmt.Sprintf("SELECT %s datestr FROM read_parquet(%s, hive_partitioning = true)", values, paths)
	}
	return fmt.Sprintf(`SELECT %s datestr FROM (SELECT string_split(line, chr(1)) AS f, datestr FROM read_csv(%s,
		columns = {line: 'VARCHAR'}, delim = chr(2), quote = '', escape = '', header = false, auto_detect = false, hive_partitioning = true))`, values, paths)
}

// numberLines writes the lines of all logs, each after its number. As in clickmill, the file that began earlier comes first.
func numberLines(logs []string, to io.Writer) error {
	type start struct {
		at   time.Time
		hash uint64
	}
	starts := map[string]start{}
	stamp := regexp.MustCompile(`\[(\S+ [+-]\d{4})\] "`)
	for _, path := range logs {
		err := eachLine(path, func(line []byte) bool {
			match := stamp.FindSubmatch(line)
			if match != nil {
				at, _ := time.Parse("02/Jan/2006:15:04:05 -0700", string(match[1]))
				starts[path] = start{at, xxh3.Hash(line)}
			}
			return match == nil
		})
		if err != nil {
			return err
		}
	}
	slices.SortFunc(logs, func(a, b string) int {
		return cmp.Or(starts[a].at.Compare(starts[b].at), cmp.Compare(starts[a].hash, starts[b].hash))
	})
	out := bufio.NewWriterSize(to, 1<<20)
	number := 0
	for _, path := range logs {
		err := eachLine(path, func(line []byte) bool {
			number++
			_, err := fmt.Fprintf(out, "%d\x01%s\n", number, line)
			return err == nil // Flush reports it
		})
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func eachLine(path string, visit func([]byte) (more bool)) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		text, err = gzip.NewReader(file)
		if err != nil {
			return err
		}
	}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		if !visit(lines.Bytes()) {
			break
		}
	}
	return lines.Err()
}
