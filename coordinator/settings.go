package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/jobs/tables"
)

// SettingsOf returns the settings that a run would have, or refuses them. It takes no lock.
func SettingsOf(ctx context.Context, env Environment, o RunOptions) (*settings.Settings, error) {
	s, err := env.Open(ctx, o.Output)
	if err != nil {
		return nil, err
	}
	header, err := warehouse.ReadHeader(ctx, s)
	if err != nil {
		return nil, err
	}
	if _, err := o.resolveSettings(header); err != nil {
		return nil, err
	}
	_, err = o.resolveCatalog(s, header.Catalog)
	return &o.Settings, err
}

// resolveSettings fills in the settings that the run inherits from its warehouse,
// and returns those that it changes. Only a rebuild may change any.
func (o *RunOptions) resolveSettings(recorded *warehouse.Header) ([]settings.Change, error) {
	if recorded.Settings == nil {
		_, err := o.prepare()
		return nil, err
	}
	inherited := slices.DeleteFunc(slices.Clone(o.Inherited), func(name string) bool { return !recorded.HasSetting(name) })
	if len(o.Settings.Sites) == 0 && !o.Rebuild {
		inherited = append(inherited, "site") // an earlier run may have found it
	}
	o.Settings.Inherit(recorded.Settings, inherited)
	if recorded.Settings.Anonymize && !o.Settings.Anonymize {
		return nil, model.Refusef("--anonymize can't be turned off, since %s no longer has the addresses and ids: load the logs into a new warehouse", o.Output)
	}
	o.Settings.SecretCheck = recorded.Settings.SecretCheck
	if _, err := o.prepare(); err != nil {
		return nil, err
	}
	if !o.Rebuild && tables.ChooseAlike(o.Settings.Tables, recorded.Settings.Tables) {
		o.Settings.Tables = recorded.Settings.Tables
	}
	changes := o.Settings.ChangesFrom(recorded.Settings)
	changes = slices.DeleteFunc(changes, func(c settings.Change) bool { return !recorded.HasSetting(c.To.Name) })
	if len(changes) == 0 || o.Rebuild {
		return changes, nil
	}
	var differences []string
	for _, change := range changes {
		differences = append(differences, fmt.Sprintf("--%s is %s here and %s there", change.To.Name, change.To, change.From))
	}
	return nil, model.Refusef("the settings differ from those of %s: %s. Leave them out, or add --rebuild to recompute every table with the new ones",
		o.Output, strings.Join(differences, "; "))
}
