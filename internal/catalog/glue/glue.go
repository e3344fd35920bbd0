// Package glue is a client of the AWS Glue Data Catalog. It signs requests with the
// AWS SDK, but leaves out the SDK's client for Glue, which has hundreds of other actions.
package glue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/store"
)

// The most partitions that Glue takes, or returns, in one request.
const (
	maxCreated = 100
	maxUpdated = 100
	maxDeleted = 25
	maxListed  = 1000
)

// Glue implements catalog.Metastore.
type Glue struct {
	transport *store.AWSTransport
	account   string // empty for the caller's own
	database  string
}

// New returns the catalog of a glue:// target.
func New(ctx context.Context, target catalog.Target, o store.Options) (*Glue, error) {
	transport, err := store.NewAWSTransport(ctx, o, "glue", target.URL.Query().Get("region"))
	return &Glue{transport: transport, account: target.URL.Host, database: target.Database}, err
}

// Close implements catalog.Metastore.
func (*Glue) Close() error { return nil }

// A page is part of the answer to GetTables or GetPartitions. Any page may be empty.
type page struct {
	TableList  []table
	Partitions []partition
	NextToken  string
}

func (g *Glue) list(ctx context.Context, action string, request object) (all page, err error) {
	for {
		var p page
		if err := g.call(ctx, action, request, &p); err != nil {
			return page{}, err
		}
		all.TableList = append(all.TableList, p.TableList...)
		all.Partitions = append(all.Partitions, p.Partitions...)
		if p.NextToken == "" {
			return all, nil
		}
		request["NextToken"] = p.NextToken
	}
}

// Tables implements catalog.Metastore.
func (g *Glue) Tables(ctx context.Context, names []string) ([]catalog.Table, error) {
	found, err := g.list(ctx, "GetTables", object{"DatabaseName": g.database, "Expression": strings.Join(names, "|")})
	if hasCode(err, notFound) {
		return nil, nil
	}
	var tables []catalog.Table
	for _, t := range found.TableList {
		if slices.Contains(names, t.Name) {
			tables = append(tables, t.decode())
		}
	}
	return tables, err
}

// EnsureDatabase implements catalog.Metastore. It asks first, so that a policy needn't allow CreateDatabase.
func (g *Glue) EnsureDatabase(ctx context.Context) error {
	err := g.call(ctx, "GetDatabase", object{"Name": g.database}, nil)
	if !hasCode(err, notFound) {
		return err
	}
	return ignore(alreadyExists, g.call(ctx, "CreateDatabase", object{"DatabaseInput": object{"Name": g.database}}, nil))
}

func ignore(code string, err error) error {
	if hasCode(err, code) {
		return nil
	}
	return err
}

// CreateTable implements catalog.Metastore.
func (g *Glue) CreateTable(ctx context.Context, t catalog.Table) error {
	return g.call(ctx, "CreateTable", object{"DatabaseName": g.database, "TableInput": encodeTable(t)}, nil)
}

// UpdateTable implements catalog.Metastore.
func (g *Glue) UpdateTable(ctx context.Context, t catalog.Table) error {
	return g.call(ctx, "UpdateTable", g.updateRequest(t), nil)
}

// SwapTable implements catalog.Metastore.
func (g *Glue) SwapTable(ctx context.Context, old, next catalog.Table) error {
	request := g.updateRequest(next)
	request["VersionId"] = old.Version
	return g.call(ctx, "UpdateTable", request, nil)
}

// updateRequest has Glue keep no old version of the table, because an account may only have so many.
func (g *Glue) updateRequest(t catalog.Table) object {
	return object{"DatabaseName": g.database, "TableInput": encodeTable(t), "SkipArchive": true}
}

// DropTable implements catalog.Metastore.
func (g *Glue) DropTable(ctx context.Context, name string) error {
	return ignore(notFound, g.call(ctx, "DeleteTable", object{"DatabaseName": g.database, "Name": name}, nil))
}

// Partitions implements catalog.Metastore.
func (g *Glue) Partitions(ctx context.Context, table string) ([]string, error) {
	found, err := g.list(ctx, "GetPartitions", object{"DatabaseName": g.database, "TableName": table, "MaxResults": maxListed, "ExcludeColumnSchema": true})
	var values []string
	for _, p := range found.Partitions {
		values = append(values, strings.Join(p.Values, "/"))
	}
	return values, err
}

// AddPartitions implements catalog.Metastore.
func (g *Glue) AddPartitions(ctx context.Context, t catalog.Table, values []string) error {
	return g.inBatches(ctx, t.Name, values, batchAction{
		name: "BatchCreatePartition", list: "PartitionInputList", limit: maxCreated, harmless: alreadyExists,
		entry: func(value string) any { return encodePartition(t, value) },
	})
}

// UpdatePartitions implements catalog.Metastore.
func (g *Glue) UpdatePartitions(ctx context.Context, t catalog.Table, values []string) error {
	return g.inBatches(ctx, t.Name, values, batchAction{
		name: "BatchUpdatePartition", list: "Entries", limit: maxUpdated,
		entry: func(value string) any {
			return object{"PartitionValueList": []string{value}, "PartitionInput": encodePartition(t, value)}
		},
	})
}

// DropPartitions implements catalog.Metastore.
func (g *Glue) DropPartitions(ctx context.Context, table string, values []string) error {
	return g.inBatches(ctx, table, values, batchAction{
		name: "BatchDeletePartition", list: "PartitionsToDelete", limit: maxDeleted, harmless: notFound,
		entry: func(value string) any { return object{"Values": []string{value}} },
	})
}

// A batchAction changes several partitions in one request. Repeating it does no harm.
type batchAction struct {
	name     string
	list     string // the request's field for the entries
	limit    int
	harmless string // the code of the error which says that a partition is as wanted already
	entry    func(value string) any
}

func (g *Glue) inBatches(ctx context.Context, table string, values []string, action batchAction) error {
	for batch := range slices.Chunk(values, action.limit) {
		if err := g.retry(ctx, action.name, func() error { return g.sendBatch(ctx, table, batch, action) }); err != nil {
			return err
		}
	}
	return nil
}

// sendBatch looks into the answer, because Glue reports success even if some partitions have failed.
func (g *Glue) sendBatch(ctx context.Context, table string, values []string, action batchAction) error {
	var entries []any
	for _, value := range values {
		entries = append(entries, action.entry(value))
	}
	var response struct {
		Errors []struct {
			PartitionValues, PartitionValueList []string // the actions differ in which they set
			ErrorDetail                         apiError
		}
	}
	if err := g.send(ctx, action.name, object{"DatabaseName": g.database, "TableName": table, action.list: entries}, &response); err != nil {
		return err
	}
	for _, failure := range response.Errors {
		if action.harmless == "" || failure.ErrorDetail.Code != action.harmless {
			value := strings.Join(slices.Concat(failure.PartitionValues, failure.PartitionValueList), "/")
			return fmt.Errorf("partition %s: %w", value, failure.ErrorDetail)
		}
	}
	return nil
}
