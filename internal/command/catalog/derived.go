package catalog

import "redoubt/internal/command"

var derivedFamilies = []command.Family{}
