#!lua flags=allow-oom
-- Every change to the queue, each one atomic. ARGV is: key prefix, operation, its arguments.
-- `allow-oom` lets workers drain a Redis that is at its memory limit.
--
--   dwells           stream  one entry for each unfinished dwell, read by the group `workers`
--   input:ID:N       string  the uploaded file
--   attempts:ID:N    set     a token for each time that a worker began the dwell
--   scan:ID          hash    the record, with `room:N` until and `summary:N` once dwell N ends
--   results:ID       hash    each finished dwell's answer
--   key:HASH         hash    an idempotency key's scan, and the digest of its files
--   recent, expiry   zsets   scans by submission; finished scans, with their bytes, by expiry
--   finished         stream  the latest finished dwells, for those who wait
--   workers          zset    worker processes by their last heartbeat
--   held             number  bytes of inputs and results, and of the room kept for results

local prefix = ARGV[1]
local function key(...) return prefix .. table.concat({...}, ':') end
local DWELLS, GROUP, HELD = key('dwells'), 'workers', key('held')

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function held() return tonumber(redis.call('GET', HELD) or 0) end

-- Redis drops expired scans itself; this gives their bytes back.
local function sweep()
  for _, member in ipairs(redis.call('ZRANGE', key('expiry'), 0, now, 'BYSCORE', 'LIMIT', 0, 1000)) do
    local id, bytes = string.match(member, '(%w+) (%d+)')
    redis.call('DECRBY', HELD, bytes)
    redis.call('ZREM', key('expiry'), member)
    redis.call('ZREM', key('recent'), id)
  end
end

local function create_group()
  if redis.call('EXISTS', DWELLS) == 0 then
    redis.call('XGROUP', 'CREATE', DWELLS, GROUP, 0, 'MKSTREAM')
  end
end

local function acknowledge(entry, id, n)
  redis.call('XACK', DWELLS, GROUP, entry)
  redis.call('XDEL', DWELLS, entry)
  redis.call('DEL', key('input', id, n), key('attempts', id, n))
end

local function live_workers(lease_ms)
  return redis.call('ZRANGE', key('workers'), now - lease_ms, '+inf', 'BYSCORE')
end

local operations = {}

function operations.admit(idempotency, digest, bytes, limit)
  sweep()
  if idempotency ~= '' then
    local known = redis.call('HMGET', key('key', idempotency), 'id', 'digest')
    if known[1] then return {known[2] == digest and 'repeated' or 'reused', known[1]} end
  end
  if held() + bytes <= tonumber(limit) then return {'admitted', held()} end
  local next_expiry = redis.call('ZRANGE', key('expiry'), 0, 0, 'WITHSCORES')[2]
  local draining = redis.call('XLEN', DWELLS) > 0 or not next_expiry
  return {'full', draining and 0 or next_expiry - now}
end

-- The caller has set the inputs, with an expiry, in the same transaction: through here, large
-- values would be copied and hashed. `...` is the bytes to hold for each dwell.
function operations.submit(idempotency, digest, bytes, limit, id, version, graph, files, ...)
  local rooms = {...}
  local verdict = operations.admit(idempotency, digest, bytes, limit)
  if verdict[1] ~= 'admitted' then
    for n = 0, #rooms - 1 do redis.call('DEL', key('input', id, n)) end
    return verdict
  end
  create_group()
  local scan = key('scan', id)
  redis.call('HSET', scan, 'submitted', now, 'version', version, 'files', files,
    'left', #rooms, 'bytes', bytes, 'idempotency', idempotency)
  for n = 0, #rooms - 1 do
    local input = key('input', id, n)
    redis.call('PERSIST', input)
    redis.call('HSET', scan, 'room:' .. n, rooms[n + 1])
    redis.call('XADD', DWELLS, '*', 'scan', id, 'index', n, 'version', version, 'graph', graph,
      'bytes', redis.call('STRLEN', input))
  end
  if idempotency ~= '' then redis.call('HSET', key('key', idempotency), 'id', id, 'digest', digest) end
  redis.call('ZADD', key('recent'), now + clock[2] % 1000 / 1000, id)
  redis.call('INCRBY', HELD, bytes)
  return verdict
end

function operations.take_over(worker, lease_ms)
  create_group()
  local stale = redis.call('XPENDING', DWELLS, GROUP, 'IDLE', lease_ms, '-', '+', 1)[1]
  return stale and redis.call('XCLAIM', DWELLS, GROUP, worker, 0, stale[1])[1]
end

-- Counts an attempt, once however often it is called with the same token. Returns the attempt's
-- number, or 0 if the dwell has already ended.
function operations.begin(entry, id, n, token)
  if redis.call('HEXISTS', key('scan', id), 'room:' .. n) == 0 then
    acknowledge(entry, id, n)
    return 0
  end
  redis.call('HSETNX', key('scan', id), 'started', now)
  redis.call('SADD', key('attempts', id, n), token)
  return redis.call('SCARD', key('attempts', id, n))
end

-- The first answer for a dwell stands. Returns the milliseconds since submission, or -1 for a
-- later answer.
function operations.finish(entry, id, n, summary, answer, ttl_ms)
  local scan = key('scan', id)
  local room, submitted, idempotency =
    unpack(redis.call('HMGET', scan, 'room:' .. n, 'submitted', 'idempotency'))
  acknowledge(entry, id, n)
  if not room then return -1 end
  redis.call('HSET', key('results', id), n, answer)
  redis.call('HSET', scan, 'summary:' .. n, summary)
  redis.call('HDEL', scan, 'room:' .. n)
  local change = #summary + #answer - room
  redis.call('INCRBY', HELD, change)
  local bytes = redis.call('HINCRBY', scan, 'bytes', change)
  local left = redis.call('HINCRBY', scan, 'left', -1)
  if left == 0 then
    local expires = now + ttl_ms
    redis.call('HSET', scan, 'finished', now, 'expires', expires)
    redis.call('ZADD', key('expiry'), expires, id .. ' ' .. bytes)
    for _, name in ipairs({scan, key('results', id), key('key', idempotency)}) do
      redis.call('PEXPIREAT', name, expires)
    end
  end
  redis.call('XADD', key('finished'), 'MAXLEN', '~', 1000, '*', 'scan', id, 'index', n, 'left', left)
  return math.max(0, now - submitted)
end

-- A worker cannot load the scan's model. The dwell is offered to the others, and 1 is returned
-- only when no live worker could load it for a few leases on end.
function operations.decline(entry, id, worker, lease_ms)
  local scan = key('scan', id)
  if redis.call('EXISTS', scan) == 0 then return 1 end
  redis.call('HSETNX', scan, 'declined:' .. worker, 1)
  local hopeless = now - redis.call('HGET', scan, 'submitted') > 3 * lease_ms
  for _, other in ipairs(live_workers(lease_ms)) do
    hopeless = hopeless and redis.call('HEXISTS', scan, 'declined:' .. other) == 1
  end
  if hopeless then return 1 end
  redis.call('XCLAIM', DWELLS, GROUP, worker, 0, entry, 'IDLE', lease_ms, 'JUSTID')
  return 0
end

-- `...` is the entries whose leases the worker renews.
function operations.heartbeat(worker, lease_ms, ...)
  create_group()
  redis.call('ZADD', key('workers'), now, worker)
  redis.call('ZREMRANGEBYSCORE', key('workers'), 0, now - lease_ms)
  for _, entry in ipairs({...}) do redis.call('XCLAIM', DWELLS, GROUP, worker, 0, entry, 'JUSTID') end
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', DWELLS, GROUP)) do
    local name, pending = consumer[2], consumer[4]
    if pending == 0 and not redis.call('ZSCORE', key('workers'), name) then
      redis.call('XGROUP', 'DELCONSUMER', DWELLS, GROUP, name)
    end
  end
end

function operations.load(lease_ms)
  sweep()
  create_group()
  local running = redis.call('XPENDING', DWELLS, GROUP)[1]
  local oldest = redis.call('XRANGE', DWELLS, '-', '+', 'COUNT', 1)[1]
  local age = oldest and math.max(0, now - string.match(oldest[1], '%d+')) or 0
  return {redis.call('XLEN', DWELLS) - running, running, age, held(), #live_workers(lease_ms)}
end

return operations[ARGV[2]](unpack(ARGV, 3))
