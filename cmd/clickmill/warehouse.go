package main

import (
	"time"

	"github.com/clickmill/clickmill/coordinator"
)

// A warehouseArgument is the argument of the commands that take an existing warehouse.
type warehouseArgument struct {
	Warehouse string `arg:"" help:"A folder or s3://bucket/prefix: the --output of a run."`
}

// open returns the command's environment, and the zone that says when today is.
func (a warehouseArgument) open(c *console, flags resourceFlags) (coordinator.Environment, *time.Location, error) {
	env, err := c.environment(flags)
	if err != nil {
		return env, nil, err
	}
	zone, err := coordinator.Zone(c.ctx, env, a.Warehouse)
	return env, zone, err
}
