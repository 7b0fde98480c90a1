// Package examples holds the folders that "surmise init" writes.
package examples

import (
	"embed"
	"io/fs"
)

//go:embed */*
var folders embed.FS

// Files returns a folder for each example.
func Files() fs.FS { return folders }
