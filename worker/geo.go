package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/jobs/enrich"
	"github.com/clickmill/clickmill/jobs/visits"
)

// A GeoFile tells workers which geo database to use.
type GeoFile struct {
	Location string `json:"location"` // empty if there is none
	Digest   string `json:"digest"`   // of its content, so that no task's result is reused with another
}

// A Geo is an open geo database. A nil Geo stands for none.
type Geo struct {
	*enrich.GeoDB
	// Path is the local file, which for a database on S3 is a temporary copy.
	Path        string
	isTemporary bool
}

// OpenGeo opens the geo database at an absolute path or an s3:// URL. It returns nil if the location is empty.
func OpenGeo(ctx context.Context, open source.Opener, location string) (*Geo, error) {
	if location == "" {
		return nil, nil
	}
	geo := &Geo{Path: location, isTemporary: strings.Contains(location, "://")}
	var err error
	if geo.isTemporary {
		geo.Path, err = download(ctx, open, location)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, UnusableGeo(location, err)
	}
	if err != nil {
		return nil, fmt.Errorf("--geo-db: %w", err)
	}
	geo.GeoDB, err = enrich.OpenGeoDB(geo.Path)
	if err != nil {
		geo.removeCopy()
		return nil, UnusableGeo(location, err)
	}
	return geo, nil
}

// UnusableGeo returns the refusal of a geo database that is missing or damaged.
func UnusableGeo(location string, cause error) error {
	if errors.Is(cause, store.ErrNotFound) {
		return model.Refusef("--geo-db %s: there is no such file", location)
	}
	return model.Refusef("--geo-db %s is not a usable .mmdb file of MaxMind or DB-IP: %w", location, cause)
}

// download copies an object to a temporary file, because the database is read through a memory map.
func download(ctx context.Context, open source.Opener, url string) (path string, err error) {
	slash := strings.LastIndexByte(url, '/')
	folder, err := open(ctx, url[:slash])
	if err != nil {
		return "", err
	}
	object, err := folder.Stat(ctx, url[slash+1:])
	if err != nil {
		return "", err
	}
	body, err := folder.Read(ctx, object.Key, object.Version, 0, object.Size)
	if err != nil {
		return "", err
	}
	defer body.Close()
	file, err := os.CreateTemp("", "clickmill-geo-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, body)
	if err := errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// Locator returns the function that looks addresses up, or nil if there is no database.
func (g *Geo) Locator() visits.Locator {
	if g == nil {
		return nil
	}
	return func(addr []byte) (country, region, city string) {
		place := g.Lookup(addr)
		return place.Country, place.Region, place.City
	}
}

// Close frees the database.
func (g *Geo) Close() {
	if g != nil {
		_ = g.GeoDB.Close() // it was only read
		g.removeCopy()
	}
}

func (g *Geo) removeCopy() {
	if g.isTemporary {
		_ = os.Remove(g.Path)
	}
}
