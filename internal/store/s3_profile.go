package store

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"gopkg.in/ini.v1"

	"github.com/clickmill/clickmill/internal/model"
)

// A profile is a section of AWS's shared config and credentials files.
type profile struct {
	name     string
	settings map[string]string
}

func (p profile) get(setting string) string { return p.settings[setting] }

// loadProfile reads the named profile, which must exist, or the default one, which needn't.
func loadProfile(name string) (profile, error) {
	p, found := profile{name: cmp.Or(name, "default"), settings: map[string]string{}}, false
	config, keys := awsFile("AWS_CONFIG_FILE", "config"), awsFile("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	for _, path := range []string{config, keys} {
		text, err := os.ReadFile(path)
		// A container's user often may not look into the home folder that it was given.
		if isAbsent(err) || name == "" && errors.Is(err, fs.ErrPermission) {
			continue
		} else if err != nil {
			return p, model.Refusef("reading AWS's settings: %v", err)
		}
		file, err := ini.LoadSources(ini.LoadOptions{SpaceBeforeInlineComment: true}, text) // a secret may hold a #
		if err != nil {                                                                     // which quotes the line, secret and all
			return p, model.Refusef("%s has a line that is neither [profile] nor name = value", path)
		}
		for _, title := range []string{p.name, "profile " + p.name} {
			if section, err := file.GetSection(title); err == nil {
				maps.Copy(p.settings, section.KeysHash())
				found = true
			}
		}
	}
	if !found && p.name != "default" {
		return p, model.Refusef("there is no AWS profile %q in %s or %s", name, config, keys)
	}
	return p, nil
}

func awsFile(variable, name string) string {
	if path := env(variable); path != "" {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".aws", name)
}
