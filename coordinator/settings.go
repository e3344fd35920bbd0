package coordinator

import (
	"context"
	"fmt"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// SettingsOf returns the settings that a run would have. It takes no lock.
func SettingsOf(ctx context.Context, env Environment, o RunOptions) (*settings.Settings, error) {
	s, err := env.Open(ctx, o.Output)
	if err != nil {
		return nil, err
	}
	recorded, err := warehouse.Settings(ctx, s)
	if err != nil {
		return nil, err
	}
	_, err = o.resolveSettings(recorded)
	return &o.Settings, err
}

// resolveSettings fills in the settings that the run inherits from a warehouse,
// and returns those that it changes. Only a rebuild may change any. The recorded
// settings are nil for a new warehouse.
func (o *RunOptions) resolveSettings(recorded *settings.Settings) ([]settings.Change, error) {
	if recorded != nil {
		o.Settings.Inherit(recorded, o.Inherited)
	}
	if recorded != nil && !o.Rebuild {
		o.Settings.Lists = recorded.Lists
	}
	if _, err := o.prepare(); err != nil || recorded == nil {
		return nil, err
	}
	changes := o.Settings.ChangesFrom(recorded)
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
