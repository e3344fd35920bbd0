package main

import (
	"context"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/catalog/glue"
	"github.com/clickmill/clickmill/internal/catalog/hive"
	"github.com/clickmill/clickmill/internal/catalog/rest"
	"github.com/clickmill/clickmill/internal/store"
)

type catalogFlags struct {
	Catalog  *string `group:"Catalog" placeholder:"URL" help:"Keep a catalog in step: thrift://HOST:PORT, glue://, or an Iceberg REST catalog's https:// address. The warehouse remembers it; '' forgets it."`
	Database *string `group:"Catalog" placeholder:"NAME" help:"The catalog's database for the tables. The warehouse remembers it."`
	Location *string `group:"Catalog" placeholder:"URL" help:"The warehouse as engines see it, such as s3a://lake/clicks. The warehouse remembers it."`
}

func (f catalogFlags) catalogOptions() coordinator.CatalogOptions {
	return coordinator.CatalogOptions{URL: f.Catalog, Database: f.Database, Location: f.Location}
}

// catalogs returns the opener of every kind of catalog.
func catalogs(o store.Options) catalog.Opener {
	return func(ctx context.Context, target catalog.Target) (catalog.Catalog, error) {
		switch target.URL.Scheme {
		case catalog.HiveScheme:
			return catalog.InMetastore(hive.New(target), target), nil
		case catalog.GlueScheme:
			metastore, err := glue.New(ctx, target, o)
			return catalog.InMetastore(metastore, target), err
		default:
			return rest.New(ctx, target, o)
		}
	}
}
