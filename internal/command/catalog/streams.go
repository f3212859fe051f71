package catalog

import "redoubt/internal/command"

var streamFamilies = []command.Family{}
