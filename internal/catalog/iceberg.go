package catalog

import (
	"context"

	"github.com/clickmill/clickmill/internal/publish/iceberg"
)

// Follow implements iceberg.Catalog.
func (c *metastoreCatalog) Follow(ctx context.Context, t *iceberg.Table) error {
	next := icebergTable(t)
	next.Parameters[signatureParameter] = next.signature(c.Owner)
	return c.withTable(ctx, t.Name, func(old *Table) error {
		if old != nil && old.metadataLocation() == t.MetadataLocation {
			return nil
		}
		if err := c.CheckLease(ctx); err != nil {
			return err
		}
		switch {
		case old != nil && !c.isOurs(*old):
			return c.PointsElsewhere(t.Name, old.Storage.Location)
		case old == nil || !old.isIceberg():
			return c.replace(ctx, old, next)
		case !c.isOurCommit(*old, t):
			return c.OtherWriter(t.Name, old.metadataLocation())
		}
		next.Parameters["previous_metadata_location"] = old.metadataLocation()
		next.inherit(*old)
		c.tables[t.Name] = next
		return c.metastore.SwapTable(ctx, *old, next)
	})
}

// Drop implements iceberg.Catalog.
func (c *metastoreCatalog) Drop(ctx context.Context, t *iceberg.Table) error {
	return c.withTable(ctx, t.Name, func(old *Table) error {
		switch {
		case old == nil || !old.isIceberg() || !c.isOurs(*old):
			return nil
		case !c.isOurCommit(*old, t):
			return c.OtherWriter(t.Name, old.metadataLocation())
		default:
			return c.drop(ctx, t.Name)
		}
	})
}

func (c *metastoreCatalog) isOurCommit(record Table, t *iceberg.Table) bool {
	return t.Wrote(record.metadataLocation()) || record.isSignedBy(c.Owner)
}

// icebergTable returns the record that points to a table's metadata. Engines
// take the columns from there, so those of the record are only for browsing.
func icebergTable(t *iceberg.Table) Table {
	record := Table{
		Name: t.Name,
		Parameters: map[string]string{
			"EXTERNAL":                "TRUE",
			"comment":                 t.Metadata.Properties["comment"],
			"table_type":              "ICEBERG",
			MetadataLocationParameter: t.MetadataLocation,
		},
		Storage: Storage{
			Location:     t.Metadata.Location,
			InputFormat:  "org.apache.hadoop.mapred.FileInputFormat",
			OutputFormat: "org.apache.hadoop.mapred.FileOutputFormat",
			SerDe:        lazySimpleSerDe,
		},
	}
	for _, field := range t.Metadata.CurrentSchema().Fields() {
		hiveType := field.Type.String()
		if hiveType == "long" {
			hiveType = "bigint"
		}
		record.Storage.Columns = append(record.Storage.Columns, newColumn(field.Name, hiveType, field.Doc))
	}
	return record
}
