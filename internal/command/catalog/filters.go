package catalog

import "redoubt/internal/command"

var filterFamilies = []command.Family{}
