package coordinator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish/iceberg"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/table"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
)

// ErrCatalogBehind is the error of a command that has done all its work, except for updating the catalog.
var ErrCatalogBehind = errors.New("the tables are published, but the catalog is not up to date")

// CatalogOptions are the flags of a run that the warehouse remembers, and that change no row.
// Nil keeps the remembered value, and an empty string clears it.
type CatalogOptions struct{ URL, Database, Location *string }

// resolveCatalog applies the run's flags to what the warehouse on s remembers, and checks the result.
func (o *RunOptions) resolveCatalog(s store.Store, c warehouse.Catalog) (warehouse.Catalog, error) {
	if err := o.Catalog.checkNotCopied(s, c); err != nil {
		return c, err
	}
	c.URL = *cmp.Or(o.Catalog.URL, &c.URL)
	c.Database = strings.ToLower(*cmp.Or(o.Catalog.Database, &c.Database)) // as metastores store it
	c.Location = strings.TrimRight(*cmp.Or(o.Catalog.Location, &c.Location), "/")
	c.Output = ""
	if c.URL != "" || c.Location != "" {
		c.Output = s.URL("")
	}
	if err := table.CheckDatabaseName(c.Database); err != nil {
		return c, err
	}
	if c.Location != "" {
		if err := catalog.CheckLocation(c.Location); err != nil {
			return c, err
		}
	}
	if c.URL == "" {
		return c, nil
	}
	u, err := catalog.ParseURL(c.URL)
	switch {
	case err != nil:
		return c, err
	case c.Database == "":
		return c, model.Refusef("--catalog needs --database, the database to keep the tables in")
	case catalog.IsREST(u) && !o.Settings.IsIceberg():
		return c, model.Refusef("a REST catalog holds only Iceberg tables: use --format iceberg, another --catalog, or --catalog '' for none")
	}
	return c, nil
}

// checkNotCopied keeps a copy of a warehouse from changing the original's tables in the catalog. A copy
// has to be given its --catalog anew. It can't keep the --location, by which those tables would pass for its own.
func (o CatalogOptions) checkNotCopied(s store.Store, recorded warehouse.Catalog) error {
	here := s.URL("")
	if recorded.Output == "" || recorded.Output == here {
		return nil
	}
	location := strings.TrimRight(*cmp.Or(o.Location, &recorded.Location), "/")
	keepsLocation := location != "" && location == recorded.Location && !catalog.SameLocation(location, engineURL(here))
	keepsCatalog := recorded.URL != "" && o.URL == nil
	if !keepsLocation && !keepsCatalog {
		return nil
	}
	return model.Refusef("%s is a copy of the warehouse at %s, or was moved from there, and still has its --catalog or --location. "+
		"So that it can't change that warehouse's tables, first run it with --catalog '' --location '', or with its own", here, recorded.Output)
}

// recordCatalog puts the run's catalog in the manifest.
func (a *attempt) recordCatalog() error {
	c, err := a.resolveCatalog(a.store, a.manifest.Catalog)
	if err != nil {
		return err
	}
	if c.URL != "" && c.ID == "" {
		c.ID = rand.Text()
	}
	if c != a.manifest.Catalog {
		a.manifest.Catalog = c
		a.needsCommit = true
	}
	a.summary.Catalog = c.URL
	return nil
}

// engineLocation returns the warehouse's URL as engines spell it, with no slash at its end.
func engineLocation(s store.Store, h *warehouse.Header) string {
	return cmp.Or(h.Catalog.Location, strings.TrimSuffix(engineURL(s.URL("")), "/"))
}

// openCatalog returns the catalog that the warehouse remembers.
func (env Environment) openCatalog(ctx context.Context, s store.Store, w *warehouse.Warehouse, h *warehouse.Header, followed map[string]string) (catalog.Catalog, error) {
	u, err := catalog.ParseURL(h.Catalog.URL)
	if err != nil {
		return nil, err
	}
	target := catalog.Target{
		URL: u, Database: h.Catalog.Database, Location: engineLocation(s, h),
		Owner: catalog.Digest(h.Catalog.ID, s.URL("")), CheckLease: w.CheckLease, Followed: followed,
	}
	for _, t := range tables.All() {
		target.Tables = append(target.Tables, t.Name)
	}
	c, err := env.OpenCatalog(ctx, target)
	if err != nil {
		return nil, catalogBehind(h.Catalog.URL, err)
	}
	return c, nil
}

// finishPublishing cleans up the Iceberg tables, and brings the catalog up to date.
func (env Environment) finishPublishing(ctx context.Context, s store.Store, w *warehouse.Warehouse) error {
	header, err := w.Header()
	if err != nil {
		return err
	}
	if header.Catalog.URL == "" {
		return env.cleanUpIceberg(ctx, s, w, nil)
	}
	followed, err := w.Followed()
	if err != nil {
		return err
	}
	c, err := env.openCatalog(ctx, s, w, &header, followed)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := env.cleanUpIceberg(ctx, s, w, namedCatalog{c, header.Catalog.URL}); err != nil {
		return err
	}
	if err := w.SetFollowed(ctx, followed); err != nil {
		return err
	}
	return syncCatalog(ctx, w, c)
}

// syncCatalog updates the tables that are in Hive's layout.
func syncCatalog(ctx context.Context, w *warehouse.Warehouse, c catalog.Catalog) error {
	m, err := w.Manifest(ctx)
	if err != nil {
		return err
	}
	d, err := DDLOptions{}.describe(m)
	if err != nil {
		return err
	}
	// The catalog drops every table that the warehouse doesn't have in Hive's layout now.
	isKept := map[string]bool{}
	if m.Settings.IsIceberg() {
		d.Tables = nil
	}
	for _, t := range d.Tables {
		isKept[t.Schema.Name] = true
	}
	var removed []string
	for _, t := range tables.All() {
		if !isKept[t.Name] {
			removed = append(removed, t.Name)
		}
	}
	if err := w.CheckLease(ctx); err != nil {
		return err
	}
	return catalogBehind(m.Catalog.URL, c.Sync(ctx, d.Format, d.Tables, removed))
}

func catalogBehind(url string, cause error) error {
	switch {
	case cause == nil:
		return nil
	case model.IsRefusal(cause):
		return fmt.Errorf("%w: %s: %w", ErrCatalogBehind, url, cause)
	default:
		return fmt.Errorf("%w (the next run catches up): %s: %w", ErrCatalogBehind, url, cause)
	}
}

// A namedCatalog wraps its errors in ErrCatalogBehind, since the Iceberg publisher also returns the store's errors.
type namedCatalog struct {
	catalog iceberg.Catalog
	url     string
}

func (c namedCatalog) Follow(ctx context.Context, t *iceberg.Table) error {
	return catalogBehind(c.url, c.catalog.Follow(ctx, t))
}

func (c namedCatalog) Drop(ctx context.Context, t *iceberg.Table) error {
	return catalogBehind(c.url, c.catalog.Drop(ctx, t))
}
