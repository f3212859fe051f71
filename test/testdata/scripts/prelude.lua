-- What every compared script may use. Replies lose fractions, nils and keys, so scripts return text.
local function describe(value, seen)
  local kind = type(value)
  if kind == "number" then return string.format("%.17g", value) end
  if kind == "string" then return '"' .. value .. '"' end
  if kind == "nil" or kind == "boolean" then return tostring(value) end
  if kind ~= "table" or seen[value] then return kind end
  seen[value] = true
  local parts, byAddress = {}, false
  for k, v in next, value do
    parts[#parts + 1], byAddress = describe(k, seen) .. "=" .. describe(v, seen), byAddress or type(k) == "table"
  end
  if byAddress then table.sort(parts) end
  return "{" .. table.concat(parts, " ") .. "}"
end
local function show(...)
  local parts = { ... }
  for i = 1, select("#", ...) do parts[i] = describe(parts[i], {}) end
  return table.concat(parts, ", ")
end
local logged, ticks = {}, 0
local function log(...) logged[#logged + 1] = show(...) end
local function trace(...) log(...) return logged end
local function tick() ticks = ticks + 1 if ticks > 60 then error("out of ticks") end end
local function short(value) return type(value) == "string" and value:sub(-40) or value end
local function copy(t) local c = {} for k, v in pairs(t) do c[k] = v end return c end
local function damage(text, at, with) at = at % (#text + 1) return text:sub(1, at) .. with .. text:sub(at + 2) end
local events = {}
local function magic() -- a table that logs its metamethods
  for _, event in ipairs(events.__index and {} or { "index", "newindex", "call", "add", "sub", "mul", "div", "mod", "pow", "unm", "concat", "eq", "lt", "le" }) do
    events["__" .. event] = function(...) log(event, ...) return #logged % 3 > 0 and #logged end
  end
  return setmetatable({}, events)
end
