-- Runs the source in ARGV[1] with globals of its own, and describes the outcome
-- in one line. It uses only the base library, and runs the same in Redis.
local function show(v)
  local t = type(v)
  if t == 'string' then return '"' .. v .. '"' end
  if t == 'number' or t == 'boolean' or t == 'nil' then return tostring(v) end
  return t
end

local function list(...)
  local values, s = {...}, ''
  for i = 1, select('#', ...) do s = s .. (i > 1 and ', ' or '') .. show(values[i]) end
  return s
end

local env = {}
for _, name in ipairs{'assert', 'collectgarbage', 'coroutine', 'error', 'gcinfo', 'getmetatable',
  'ipairs', 'load', 'loadstring', 'next', 'pairs', 'rawequal', 'rawget', 'rawset', 'select',
  'setmetatable', 'tonumber', 'tostring', 'type', 'unpack', 'xpcall', '_VERSION'} do
  env[name] = _G[name]
end
env.pcall = pcall

-- dump lists a table's length, and its entries in the order of pairs.
function env.dump(t)
  local s = '#' .. #t
  for k, v in pairs(t) do s = s .. ' ' .. tostring(k) .. '=' .. tostring(v) end
  return s
end

-- rep repeats a text, with a number after each copy if there is a text to follow that.
function env.rep(text, n, after)
  local s = ''
  for i = 1, n do s = s .. text .. (after and i .. after or '') end
  return s
end

local function outcome(ok, ...) return (ok and 'returns ' or 'raises ') .. list(...) end

local chunk, problem = loadstring(ARGV[1], '=t')
if not chunk then return 'refused ' .. problem end
return outcome(xpcall(setfenv(chunk, env), function(e) return e end))
