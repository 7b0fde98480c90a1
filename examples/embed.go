// Package examples holds the folders that "surmise init" writes.
//
// This package may change in any release: programs use package surmise.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed */*
var folders embed.FS

// Files returns a folder for each example.
func Files() fs.FS { return folders }
