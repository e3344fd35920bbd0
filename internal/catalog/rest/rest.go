// Package rest keeps Iceberg tables in a catalog that speaks Iceberg's REST protocol.
//
// Such a catalog has no pointer to move: it writes metadata files of its own. So each of
// clickmill's commits is repeated there, with a snapshot that names the same manifest list.
package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/publish/iceberg"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/table"
)

// A Catalog implements catalog.Catalog.
type Catalog struct {
	client
	target catalog.Target
	root   string // the address up to /v1

	guard        catalog.Guard
	namespaces   string          // the address of the catalog's namespaces
	listed       map[string]bool // the tables that the namespace had at the start
	hasNamespace bool
}

// New makes no request.
func New(ctx context.Context, target catalog.Target, o store.Options) (*Catalog, error) {
	address := url.URL{Scheme: target.URL.Scheme, Host: target.URL.Host, Path: target.URL.Path}
	root := strings.TrimSuffix(strings.TrimRight(address.String(), "/"), "/v1") + "/v1"
	c, err := newClient(ctx, root, target.URL.Query(), o)
	return &Catalog{client: c, target: target, root: root}, err
}

// Close implements catalog.Catalog.
func (*Catalog) Close() error { return nil }

// Sync has nothing to do, because the catalog can't hold a table in Hive's layout.
func (*Catalog) Sync(context.Context, table.Format, []table.Partitioned, []string) error { return nil }

// Follow implements iceberg.Catalog.
func (c *Catalog) Follow(ctx context.Context, t *iceberg.Table) error {
	return c.withTable(ctx, t.Name, func() error {
		version := catalog.Digest(c.target.URL.String(), c.target.Database, t.Metadata.TableUUID, t.MetadataLocation)
		if c.listed[t.Name] && c.target.Followed[t.Name] == version {
			return nil
		}
		if err := c.follow(ctx, t); err != nil {
			return err
		}
		c.target.Followed[t.Name] = version
		return nil
	})
}

func (c *Catalog) follow(ctx context.Context, t *iceberg.Table) error {
	old, err := c.load(ctx, t.Name)
	if err != nil {
		return err
	}
	if err := c.target.CheckLease(ctx); err != nil {
		return err
	}
	switch {
	case old == nil:
		return c.create(ctx, t)
	case !c.isOurs(old, t):
		return c.target.PointsElsewhere(t.Name, old.Metadata.Location)
	case old.hasOtherWriter(t):
		return c.target.OtherWriter(t.Name, old.MetadataLocation)
	case old.Metadata.Properties[uuidProperty] == t.Metadata.TableUUID:
		return c.update(ctx, old, t)
	}
	// The warehouse has created the table again, so its sequence numbers don't continue those in the catalog.
	if err := c.drop(ctx, t.Name); err != nil {
		return err
	}
	return c.create(ctx, t)
}

// Drop implements iceberg.Catalog.
func (c *Catalog) Drop(ctx context.Context, t *iceberg.Table) error {
	return c.withTable(ctx, t.Name, func() error {
		old, err := c.load(ctx, t.Name)
		switch {
		case err != nil || old == nil || !c.isOurs(old, t):
			return err
		case old.hasOtherWriter(t):
			return c.target.OtherWriter(t.Name, old.MetadataLocation)
		default:
			return c.drop(ctx, t.Name)
		}
	})
}

// withTable calls change for one table at a time, once the catalog has been read.
func (c *Catalog) withTable(ctx context.Context, name string, change func() error) error {
	return c.guard.Do(c.target.Database, name, func() error { return c.connect(ctx) }, change)
}

func (c *Catalog) connect(ctx context.Context) error {
	address := c.root + "/config"
	if warehouse := c.target.URL.Query().Get("warehouse"); warehouse != "" {
		address += "?warehouse=" + url.QueryEscape(warehouse)
	}
	var config struct{ Defaults, Overrides map[string]string }
	if err := c.call(ctx, http.MethodGet, address, nil, &config); err != nil {
		return err
	}
	prefix := cmp.Or(config.Overrides["prefix"], config.Defaults["prefix"])
	c.namespaces = strings.TrimSuffix(c.root+"/"+prefix, "/") + "/namespaces"
	return c.list(ctx)
}

func (c *Catalog) namespace() string { return c.namespaces + "/" + c.target.Database }

func (c *Catalog) tableAddress(name string) string { return c.namespace() + "/tables/" + name }

func (c *Catalog) list(ctx context.Context) error {
	c.listed = map[string]bool{}
	query := ""
	for {
		var page struct {
			Identifiers []struct{ Name string }
			Next        string `json:"next-page-token"`
		}
		err := c.call(ctx, http.MethodGet, c.namespace()+"/tables"+query, nil, &page)
		if hasStatus(err, http.StatusNotFound) {
			return nil
		}
		for _, identifier := range page.Identifiers {
			c.listed[identifier.Name] = true
			c.hasNamespace = true
		}
		if err != nil || page.Next == "" {
			return err
		}
		query = "?pageToken=" + url.QueryEscape(page.Next)
	}
}

func (c *Catalog) ensureNamespace(ctx context.Context) error {
	if c.hasNamespace {
		return nil
	}
	err := c.call(ctx, http.MethodGet, c.namespace(), nil, nil)
	if hasStatus(err, http.StatusNotFound) {
		err = c.call(ctx, http.MethodPost, c.namespaces, object{"namespace": []string{c.target.Database}, "properties": object{}}, nil)
	}
	c.hasNamespace = err == nil
	return err
}

// load returns nil if there is no such table.
func (c *Catalog) load(ctx context.Context, name string) (*loadedTable, error) {
	if !c.listed[name] {
		return nil, nil
	}
	var t loadedTable
	if err := c.call(ctx, http.MethodGet, c.tableAddress(name), nil, &t); err != nil {
		return nil, err
	}
	return &t, nil
}

func (c *Catalog) drop(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodDelete, c.tableAddress(name)+"?purgeRequested=false", nil, nil)
}
