// Package catalogtest has a mock of Glue that is as strict as its API reference, and that can fail.
package catalogtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// batchLimits are those of Glue's API reference.
var batchLimits = map[string]int{"BatchCreatePartition": 100, "BatchUpdatePartition": 100, "BatchDeletePartition": 25}

// A Table is a table of the mock. It also decodes TableInput.
type Table struct {
	Name              string
	StorageDescriptor Storage
	PartitionKeys     []catalog.Column
	Parameters        map[string]string
	VersionID         string             `json:"VersionId"`
	Partitions        map[string]Storage `json:"-"` // by value
}

// Storage is a StorageDescriptor.
type Storage struct {
	Location  string
	Columns   []catalog.Column
	SerdeInfo struct{ SerializationLibrary string }
}

// Days returns the values of the table's partitions, in order.
func (t *Table) Days() []string { return slices.Sorted(maps.Keys(t.Partitions)) }

// Glue has one database. Its fields may be used between requests.
type Glue struct {
	Tables map[string]*Table // nil until the database is created
	Calls  []string
	// Intercept may be nil. It is given each action and a function that carries it out, and returns the code of an error, or "".
	Intercept func(action string, do func() (code string)) (code string)
	// PartitionError may be nil. It returns the code with which one partition of a batch fails, or "".
	PartitionError func(value string) (code string)
	// PageSize is how many items a page has. The first page of a listing is always empty, as Glue's may be.
	PageSize int

	mu sync.Mutex
}

// StartGlue starts a mock, and points AWS's settings at it until the test ends.
func StartGlue(t testing.TB) *Glue {
	g := &Glue{PageSize: 100}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	storetest.UseEndpoint(t, server.URL, "eu-west-1")
	return g
}

type partition struct {
	Values            []string
	StorageDescriptor Storage
}

type request struct {
	Name, TableName, NextToken string
	VersionID                  string `json:"VersionId"`
	TableInput                 Table
	PartitionInputList         []partition
	PartitionsToDelete         []partition
	Entries                    []struct{ PartitionInput partition }
}

type object = map[string]any

const (
	notFound      = "EntityNotFoundException"
	alreadyExists = "AlreadyExistsException"
)

func (g *Glue) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AWSGlue.")
	g.Calls = append(g.Calls, action)
	response := object{}
	do := func() string {
		var body request
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/glue/aws4_request") {
			return "InvalidSignatureException"
		}
		if json.NewDecoder(r.Body).Decode(&body) != nil {
			return "SerializationException"
		}
		return g.do(action, body, response)
	}
	var code string
	if g.Intercept == nil {
		code = do()
	} else {
		code = g.Intercept(action, do)
	}
	if code != "" {
		w.WriteHeader(http.StatusBadRequest)
		response = object{"__type": "com.amazonaws.glue#" + code, "Message": "from the mock"}
	}
	_ = json.NewEncoder(w).Encode(response)
}

func (g *Glue) do(action string, r request, response object) (code string) {
	if action == "CreateDatabase" {
		if g.Tables != nil {
			return alreadyExists
		}
		g.Tables = map[string]*Table{}
		return ""
	}
	name := r.Name + r.TableName + r.TableInput.Name // an action has only one of them
	t := g.Tables[name]
	switch {
	case g.Tables == nil:
		return notFound
	case action == "GetDatabase":
	case action == "GetTables":
		var tables []any
		for _, name := range slices.Sorted(maps.Keys(g.Tables)) {
			tables = append(tables, g.Tables[name])
		}
		response["TableList"] = g.page(tables, r.NextToken, response)
	case action == "CreateTable" && t != nil:
		return alreadyExists
	case action == "CreateTable":
		r.TableInput.Partitions = map[string]Storage{}
		r.TableInput.VersionID = "0"
		g.Tables[name] = &r.TableInput
	case t == nil:
		return notFound
	default:
		return g.doToTable(action, t, r, response)
	}
	return ""
}

func (g *Glue) doToTable(action string, t *Table, r request, response object) (code string) {
	switch action {
	case "DeleteTable":
		delete(g.Tables, t.Name)
	case "UpdateTable":
		if r.VersionID != "" && r.VersionID != t.VersionID {
			return "ConcurrentModificationException"
		}
		r.TableInput.Partitions = t.Partitions
		r.TableInput.VersionID = strconv.Itoa(len(g.Calls))
		*t = r.TableInput
	case "GetPartitions":
		var partitions []any
		for _, day := range t.Days() {
			partitions = append(partitions, partition{Values: []string{day}})
		}
		response["Partitions"] = g.page(partitions, r.NextToken, response)
	default:
		return g.doBatch(action, t, r, response)
	}
	return ""
}

func (g *Glue) page(items []any, token string, response object) []any {
	if token == "" {
		response["NextToken"] = "0"
		return nil
	}
	start, _ := strconv.Atoi(token)
	end := min(start+g.PageSize, len(items))
	if end < len(items) {
		response["NextToken"] = strconv.Itoa(end)
	}
	return items[start:end]
}

func (g *Glue) doBatch(action string, t *Table, r request, response object) (code string) {
	partitions := slices.Concat(r.PartitionInputList, r.PartitionsToDelete)
	for _, entry := range r.Entries {
		partitions = append(partitions, entry.PartitionInput)
	}
	if len(partitions) == 0 || len(partitions) > batchLimits[action] {
		return "ValidationException"
	}
	var failures []object
	for _, p := range partitions {
		if code := g.doToPartition(action, t, p); code != "" {
			failures = append(failures, object{"PartitionValues": p.Values, "ErrorDetail": object{"ErrorCode": code}})
		}
	}
	response["Errors"] = failures
	return ""
}

func (g *Glue) doToPartition(action string, t *Table, p partition) (code string) {
	value := p.Values[0]
	if g.PartitionError != nil {
		code = g.PartitionError(value)
	}
	_, exists := t.Partitions[value]
	switch creates := action == "BatchCreatePartition"; {
	case code != "":
		return code
	case creates && exists:
		return alreadyExists
	case !creates && !exists:
		return notFound
	case action == "BatchDeletePartition":
		delete(t.Partitions, value)
	default:
		t.Partitions[value] = p.StorageDescriptor
	}
	return ""
}
