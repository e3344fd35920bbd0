package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/clickmill/clickmill/coordinator/local"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

// A geoDatabase is the geo database of a run, which has been checked.
type geoDatabase struct {
	*worker.Geo // nil if there is none
	worker.GeoFile
}

// openGeo checks the database that the run is given, or else the one that the warehouse remembers.
func (r *run) openGeo(ctx context.Context) error {
	header, err := warehouse.ReadHeader(ctx, r.store)
	if err != nil {
		return err
	}
	location := header.GeoDB
	if r.GeoDB != nil {
		location = *r.GeoDB
	}
	if location == "" {
		return nil
	}
	if !strings.Contains(location, "://") {
		location, err = filepath.Abs(location)
		if err != nil {
			return err
		}
	}
	r.geo, err = checkGeo(ctx, r.env, location)
	if model.IsRefusal(err) && r.GeoDB == nil {
		return model.Refusef("%w. The warehouse remembers this path: give another with --geo-db, or none with --geo-db ''", err)
	}
	return err
}

func checkGeo(ctx context.Context, env Environment, location string) (geoDatabase, error) {
	geo, err := worker.OpenGeo(ctx, env.Open, location)
	if err != nil {
		return geoDatabase{}, err
	}
	digest := xxh3.New()
	if err := errors.Join(geo.Verify(), copyFile(digest, geo.Path)); err != nil {
		geo.Close()
		return geoDatabase{}, worker.UnusableGeo(location, err)
	}
	return geoDatabase{geo, worker.GeoFile{Location: location, Digest: fmt.Sprintf("%016x", digest.Sum64())}}, nil
}

// rememberGeo records the run's geo database in the manifest.
func (a *attempt) rememberGeo(context.Context) error {
	if a.manifest.GeoDB != a.geo.Location {
		a.manifest.GeoDB = a.geo.Location
		a.needsCommit = true
	}
	return nil
}

// geoForWorkers returns where workers find the geo database. Those on other
// machines can't see a local file, so they get a copy among the run's working files.
func (a *attempt) geoForWorkers(ctx context.Context) (worker.GeoFile, error) {
	if _, isLocal := a.Executor.(local.Executor); isLocal || a.geo.Geo == nil {
		return a.geo.GeoFile, nil
	}
	key, err := a.shareWithWorkers(ctx, "geo-"+a.geo.Digest+".mmdb", func(to io.Writer) error { return copyFile(to, a.geo.Path) })
	return worker.GeoFile{Location: a.store.URL(key), Digest: a.geo.Digest}, err
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
