#!lua flags=allow-oom
-- Every change to the queue, each one atomic. ARGV is: key prefix, operation, its arguments.
-- `allow-oom` lets workers drain a Redis that is at its memory limit.
--
--   dwells           stream  one entry for each unfinished dwell, read by the group `workers`
--   input:ID:N       string  the uploaded file; empty if that is in the spool (spool.py)
--   attempts:ID:N    set     a token for each time that a worker began the dwell and never returned
--   scan:ID          hash    the record, with `room:N` until and `summary:N` once dwell N ends,
--                            and `waiting:N`, the reason, while that dwell is deferred
--   results:ID       hash    each finished dwell's answer
--   key:HASH         hash    an idempotency key's scan, and the digest of its files
--   mask:NAME        string  a user's land mask, kept while a scan needs it
--   masks            hash    how many unfinished scans need each mask
--   deferred:GRAPH   zset    the entries for one model that no worker holds, by when to try again
--   deferred         set     the models that have such entries
--   blocked          set     the unfinished entries that have been deferred
--   recent, expiry   zsets   scans by submission; finished scans, with their bytes, by expiry
--   troubled         zset    the scans with a dwell that has failed or is deferred, by submission
--   finished         stream  the latest finished dwells, for those who wait
--   log              stream  entries for the fix log, until every service has stored them
--   log-readers      hash    for each service's log: how far it has stored them, and when it said so
--   log-away         hash    the same, for those that are no longer waited for
--   log-trimmed      string  the last entry that has been dropped
--   salt             string  what makes radars' ids opaque, and alike in every service
--   workers          zset    worker processes by the end of their lease
--   leases           hash    the length of each worker's lease
--   held             number  bytes of inputs and results, and of the room kept for results

local prefix = ARGV[1]
local function key(...) return prefix .. table.concat({...}, ':') end
local DWELLS, GROUP, HELD = key('dwells'), 'workers', key('held')
local HOUR_MS, DEATHS_BEFORE_PAUSE = 3600000, 3
local LOG, FULL_LOG = key('log'), 100000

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
    redis.call('ZREM', key('troubled'), id)
  end
end

local function create_group()
  if redis.call('EXISTS', DWELLS) == 0 then
    redis.call('XGROUP', 'CREATE', DWELLS, GROUP, 0, 'MKSTREAM')
  end
end

-- A stream's entry as its scan, its place in that, and its model.
local function dwell_of(found) return found[2][2], found[2][4], found[2][8] end

local function is_unfinished(id, n) return redis.call('HEXISTS', key('scan', id), 'room:' .. n) == 1 end

local function note_trouble(id)
  redis.call('ZADD', key('troubled'), redis.call('ZSCORE', key('recent'), id) or now, id)
end

local function acknowledge(entry, id, n)
  redis.call('XACK', DWELLS, GROUP, entry)
  redis.call('XDEL', DWELLS, entry)
  redis.call('DEL', key('input', id, n), key('attempts', id, n))
  if redis.call('SREM', key('blocked'), entry) == 1 then
    for _, graph in ipairs(redis.call('SMEMBERS', key('deferred'))) do
      redis.call('ZREM', key('deferred', graph), entry)
    end
  end
end

local operations = {}

-- Also says whether Redis has the scan's mask, and then keeps that until the scan is stored.
function operations.admit(idempotency, digest, bytes, limit, mask)
  sweep()
  if idempotency ~= '' then
    local id, files = unpack(redis.call('HMGET', key('key', idempotency), 'id', 'digest'))
    if id and files ~= digest then return {'reused', id} end
    local ended = id and redis.call('HMGET', key('scan', id), 'finished', 'unanswered')
    if id and not (ended[1] and ended[2]) then return {'repeated', id} end
  end
  -- No entry is dropped that no service has stored, so they must stop coming.
  if redis.call('XLEN', LOG) >= FULL_LOG then return {'full', 0} end
  if held() + bytes <= tonumber(limit) then
    redis.call('PEXPIRE', key('mask', mask), HOUR_MS, 'XX')
    return {'admitted', held(), redis.call('EXISTS', key('mask', mask))}
  end
  local next_expiry = redis.call('ZRANGE', key('expiry'), 0, 0, 'WITHSCORES')[2]
  local draining = redis.call('XLEN', DWELLS) > 0 or not next_expiry
  return {'full', draining and 0 or next_expiry - now}
end

-- The caller has set the inputs and any new mask, with an expiry, in the same transaction: through
-- here, large values would be copied and hashed. `sizes` is the bytes of each file, as JSON, and
-- `...` the bytes to hold for each dwell.
function operations.submit(idempotency, digest, bytes, limit, mask, id, version, graph, terms, ttl_ms,
                           files, sizes, ...)
  local rooms, file_bytes = {...}, cjson.decode(sizes)
  local verdict = operations.admit(idempotency, digest, bytes, limit, mask)
  if verdict[1] ~= 'admitted' then
    for n = 0, #rooms - 1 do redis.call('DEL', key('input', id, n)) end
    return verdict
  end
  create_group()
  local scan = key('scan', id)
  redis.call('HSET', scan, 'submitted', now, 'version', version, 'files', files,
    'left', #rooms, 'bytes', bytes, 'idempotency', idempotency, 'ttl', ttl_ms)
  if mask ~= '' then
    redis.call('PERSIST', key('mask', mask))
    redis.call('HINCRBY', key('masks'), mask, 1)
    redis.call('HSET', scan, 'mask', mask)
  end
  for n = 0, #rooms - 1 do
    local input = key('input', id, n)
    redis.call('PERSIST', input)
    redis.call('HSET', scan, 'room:' .. n, rooms[n + 1])
    redis.call('XADD', DWELLS, '*', 'scan', id, 'index', n, 'version', version, 'graph', graph,
      'bytes', file_bytes[n + 1], 'terms', terms)
  end
  if idempotency ~= '' then
    redis.call('HSET', key('key', idempotency), 'id', id, 'digest', digest)
    redis.call('PERSIST', key('key', idempotency))
  end
  redis.call('ZADD', key('recent'), now + clock[2] % 1000 / 1000, id)
  redis.call('INCRBY', HELD, bytes)
  return verdict
end

-- Takes a dwell from its worker, for any worker to try after a pause. `token` is the attempt that
-- the worker has returned from, if it began one.
function operations.defer(entry, id, n, graph, reason, pause_ms, token)
  if not is_unfinished(id, n) then return end
  redis.call('XACK', DWELLS, GROUP, entry)
  redis.call('SREM', key('attempts', id, n), token)
  redis.call('ZADD', key('deferred', graph), now + pause_ms, entry)
  redis.call('SADD', key('deferred'), graph)
  redis.call('SADD', key('blocked'), entry)
  redis.call('HSET', key('scan', id), 'waiting:' .. n, reason)
  note_trouble(id)
end

-- Returns the entry, and how many workers never returned from it.
local function claim(worker, entry)
  local found = redis.call('XCLAIM', DWELLS, GROUP, worker, 0, entry, 'FORCE')[1]
  if not found then return end
  local id, n = dwell_of(found)
  return {found, redis.call('SCARD', key('attempts', id, n))}
end

-- A dwell whose lease has run out, or a deferred one that is due. `...` is the models that this
-- worker lacks.
function operations.take_over(worker, lease_ms, ...)
  create_group()
  for _, holder in ipairs(redis.call('XPENDING', DWELLS, GROUP)[4] or {}) do
    local lease = redis.call('HGET', key('leases'), holder[1]) or lease_ms
    local stale = redis.call('XPENDING', DWELLS, GROUP, 'IDLE', lease, '-', '+', 1, holder[1])[1]
    local claimed = stale and claim(worker, stale[1])
    if claimed and claimed[2] < DEATHS_BEFORE_PAUSE then return claimed end
    if claimed then
      -- Nothing tells a dwell that kills workers from one that met their bad luck, so it is not
      -- failed. Ever longer pauses keep the workers going, until it succeeds or is cancelled.
      local id, n, graph = dwell_of(claimed[1])
      local pause_ms = math.min(HOUR_MS, lease * 2 ^ (claimed[2] - DEATHS_BEFORE_PAUSE))
      local reason = 'a worker died or hung with this dwell in hand ' .. claimed[2] .. ' times'
      operations.defer(stale[1], id, n, graph, reason, pause_ms, '')
    end
  end
  local lacks = {}
  for _, graph in ipairs({...}) do lacks[graph] = true end
  for _, graph in ipairs(redis.call('SMEMBERS', key('deferred'))) do
    local entry, due = unpack(redis.call('ZRANGE', key('deferred', graph), 0, 0, 'WITHSCORES'))
    if not entry then
      redis.call('SREM', key('deferred'), graph)
    elseif tonumber(due) <= now and not lacks[graph] then
      redis.call('ZREM', key('deferred', graph), entry)
      local claimed = claim(worker, entry)
      if claimed then return claimed end
      redis.call('SREM', key('blocked'), entry)
    end
  end
end

-- Counts an attempt, once however often it is called with the same token. Returns the attempt's
-- number, or 0 if the dwell has already ended.
function operations.begin(entry, id, n, token)
  if not is_unfinished(id, n) then
    acknowledge(entry, id, n)
    return 0
  end
  redis.call('HSETNX', key('scan', id), 'started', now)
  redis.call('HDEL', key('scan', id), 'waiting:' .. n)
  redis.call('SADD', key('attempts', id, n), token)
  return redis.call('SCARD', key('attempts', id, n))
end

local function end_scan(id, bytes, default_ttl_ms)
  local scan = key('scan', id)
  local idempotency, ttl_ms, mask = unpack(redis.call('HMGET', scan, 'idempotency', 'ttl', 'mask'))
  local expires = now + (ttl_ms or default_ttl_ms)
  redis.call('HSET', scan, 'finished', now, 'expires', expires)
  if redis.call('HEXISTS', scan, 'failed') == 0 then redis.call('ZREM', key('troubled'), id) end
  redis.call('ZADD', key('expiry'), expires, id .. ' ' .. bytes)
  for _, name in ipairs({scan, key('results', id), key('key', idempotency)}) do
    redis.call('PEXPIREAT', name, expires)
  end
  if mask and redis.call('HINCRBY', key('masks'), mask, -1) <= 0 then
    redis.call('HDEL', key('masks'), mask)
    redis.call('PEXPIRE', key('mask', mask), HOUR_MS)
  end
end

-- The first answer for a dwell stands. Returns the milliseconds since submission, or -1 for a
-- later answer. `unanswered` is 1 for a failure that was not the dwell's own, which frees the key.
function operations.finish(entry, id, n, summary, answer, unanswered, ttl_ms, token, log_entry)
  local scan = key('scan', id)
  local room, submitted, by = unpack(redis.call('HMGET', scan, 'room:' .. n, 'submitted', 'by:' .. n))
  acknowledge(entry, id, n)
  -- A worker whose reply was lost asks again, and must still hear that its answer stands.
  if not room then return by == token and math.max(0, now - submitted) or -1 end
  redis.call('HSET', key('results', id), n, answer)
  if log_entry ~= '' then redis.call('XADD', LOG, '*', 'entry', log_entry) end
  redis.call('HSET', scan, 'summary:' .. n, summary, 'by:' .. n, token)
  redis.call('HDEL', scan, 'room:' .. n, 'waiting:' .. n)
  if unanswered == '1' then redis.call('HSET', scan, 'unanswered', 1) end
  if string.sub(summary, 1, 9) == '{"error":' then
    redis.call('HSET', scan, 'failed', 1)
    note_trouble(id)
  end
  local change = #summary + #answer - room
  redis.call('INCRBY', HELD, change)
  local bytes = redis.call('HINCRBY', scan, 'bytes', change)
  local left = redis.call('HINCRBY', scan, 'left', -1)
  if left == 0 then end_scan(id, bytes, ttl_ms) end
  redis.call('XADD', key('finished'), 'MAXLEN', '~', 1000, '*', 'scan', id, 'index', n, 'left', left)
  return math.max(0, now - submitted)
end

-- Ends each unfinished dwell of a scan with the same error.
function operations.cancel(id, error, ttl_ms)
  local from = '-'
  while tonumber(redis.call('HGET', key('scan', id), 'left') or 0) > 0 do
    local page = redis.call('XRANGE', DWELLS, from, '+', 'COUNT', 1000)
    if #page == 0 then return end
    for _, found in ipairs(page) do
      local scan_id, n = dwell_of(found)
      if scan_id == id then operations.finish(found[1], id, n, error, error, '1', ttl_ms, '', '') end
    end
    from = '(' .. page[#page][1]
  end
end

-- `...` is the entries whose leases the worker renews.
function operations.heartbeat(worker, lease_ms, ...)
  create_group()
  redis.call('ZADD', key('workers'), now + lease_ms, worker)
  redis.call('HSET', key('leases'), worker, lease_ms)
  redis.call('XGROUP', 'CREATECONSUMER', DWELLS, GROUP, worker)
  redis.call('ZREMRANGEBYSCORE', key('workers'), 0, now)
  for _, entry in ipairs({...}) do redis.call('XCLAIM', DWELLS, GROUP, worker, 0, entry, 'JUSTID') end
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', DWELLS, GROUP)) do
    local name, pending = consumer[2], consumer[4]
    if pending == 0 and not redis.call('ZSCORE', key('workers'), name) then
      redis.call('XGROUP', 'DELCONSUMER', DWELLS, GROUP, name)
      redis.call('HDEL', key('leases'), name)
    end
  end
end

function operations.append_to_log(...)
  if redis.call('XLEN', LOG) >= FULL_LOG then return false end
  for _, entry in ipairs({...}) do redis.call('XADD', LOG, '*', 'entry', entry) end
  return true
end

local function is_before(a, b)
  local a_ms, a_n = string.match(a, '(%d+)-?(%d*)')
  local b_ms, b_n = string.match(b, '(%d+)-?(%d*)')
  if a_ms ~= b_ms then return tonumber(a_ms) < tonumber(b_ms) end
  return (tonumber(a_n) or 0) < (tonumber(b_n) or 0)
end

-- Drops entries that `reader` has stored, unless another still needs them. Returns the shared salt,
-- and 1 if entries have been dropped that this reader needed.
function operations.log_stored(reader, cursor, salt, kept, away_ms, most)
  redis.call('SET', key('salt'), salt, 'NX')
  local last = redis.call('HGET', key('log-readers'), reader) or redis.call('HGET', key('log-away'), reader)
  local stored = last and string.match(last, '%S+') or '0'
  local trimmed = redis.call('GET', key('log-trimmed')) or '0'
  local has_missed = last and is_before(stored, trimmed)
  for _, later in ipairs({cursor, trimmed}) do
    if is_before(stored, later) then stored = later end
  end
  redis.call('HDEL', key('log-away'), reader)
  redis.call('HSET', key('log-readers'), reader, stored .. ' ' .. now)

  local length, readers = redis.call('XLEN', LOG), redis.call('HGETALL', key('log-readers'))
  for n = 1, #readers, 2 do
    local other, seen = string.match(readers[n + 1], '(%S+) (%d+)')
    if now - seen > tonumber(away_ms) then
      redis.call('HDEL', key('log-readers'), readers[n])
      redis.call('HSET', key('log-away'), readers[n], readers[n + 1])
    elseif length <= tonumber(most) and is_before(other, stored) then
      stored = other
    end
  end
  local surplus = length - (length > tonumber(most) and most or kept)
  if surplus > 0 and stored ~= '0' then
    local dropped = redis.call('XRANGE', LOG, '-', stored, 'COUNT', math.min(surplus, 1000))
    if #dropped > 0 then
      redis.call('XTRIM', LOG, 'MAXLEN', length - #dropped)
      redis.call('SET', key('log-trimmed'), dropped[#dropped][1])
    end
  end
  return {redis.call('GET', key('salt')), has_missed and 1 or 0}
end

function operations.load()
  sweep()
  create_group()
  local running = redis.call('XPENDING', DWELLS, GROUP)[1]
  local oldest = redis.call('XRANGE', DWELLS, '-', '+', 'COUNT', 1)[1]
  local age = oldest and math.max(0, now - string.match(oldest[1], '%d+')) or 0
  return {redis.call('XLEN', DWELLS) - running, running, redis.call('SCARD', key('blocked')), age,
    held(), redis.call('ZCOUNT', key('workers'), now, '+inf'), redis.call('ZCARD', key('troubled'))}
end

return operations[ARGV[2]](unpack(ARGV, 3))
