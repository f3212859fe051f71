package grammar

func init() {
	// A pattern's words have no hyphens.
	familyWords["RESTORE_ASKING"] = func(*Generator) []string { return []string{"RESTORE-ASKING"} }
}
