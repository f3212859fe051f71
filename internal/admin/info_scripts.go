package admin

func (a *Admin) addScriptMemory(r *report) {
	u := a.Data.Scripts.Usage()
	r.addSize("used_memory_lua", u.ScriptLuaBytes)
	r.add("used_memory_vm_eval", u.ScriptLuaBytes)
	r.add("used_memory_scripts_eval", u.CacheBytes)
	r.add("number_of_cached_scripts", u.Scripts)
	r.add("number_of_functions", u.Functions)
	r.add("number_of_libraries", u.Libraries)
	r.add("used_memory_vm_functions", u.FunctionLuaBytes)
	r.addSize("used_memory_vm_total", u.ScriptLuaBytes+u.FunctionLuaBytes)
	r.add("used_memory_functions", u.LibraryCodeBytes)
	r.addSize("used_memory_scripts", u.CacheBytes+u.LibraryCodeBytes)
}
