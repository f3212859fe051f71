package test

// Each script leaves the slots as it found them. The slots of {b} and {c} are 3300 and 7365.
var clusterScripts = map[string]string{
	"pictures": `
		~a CLUSTER SLOTS
		~b CLUSTER SLOTS
		~r CLUSTER SLOTS
		~a CLUSTER NODES
		~r CLUSTER NODES
		~b CLUSTER SHARDS
		~b CLUSTER REPLICAS A
		a CLUSTER SLAVES B
		a CLUSTER REPLICAS R
		a CLUSTER REPLICAS nobody
		a CLUSTER COUNT-FAILURE-REPORTS B
		a CLUSTER COUNT-FAILURE-REPORTS nobody
		a CLUSTER MYID
		a HELLO
		r HELLO
		a INFO cluster
		a CONFIG GET databases
		a CONFIG GET cluster-enabled`,

	"host names": `
		a CONFIG SET cluster-announce-hostname first.example
		b UNTIL first.example
		~b CLUSTER SLOTS
		~b CLUSTER NODES
		b GET b
		b CONFIG SET cluster-preferred-endpoint-type hostname
		b GET b
		~b CLUSTER SLOTS
		~b CLUSTER SHARDS
		b CONFIG SET cluster-preferred-endpoint-type unknown-endpoint
		b GET b
		~b CLUSTER SLOTS
		~b CLUSTER SHARDS
		a CONFIG SET cluster-announce-hostname ""
		b UNTIL "PA@\d+ "
		b CONFIG SET cluster-preferred-endpoint-type hostname
		~b GET b
		b CONFIG SET cluster-preferred-endpoint-type ip
		~b CLUSTER SLOTS`,

	"redirections": `
		a SET b 1
		a GET a
		a GET x
		a MGET b c
		a MGET a b
		a MGET b x
		a MGET {b}1 {b}2 b
		a MSET {a}1 1 {a}2 2
		a RENAME b c
		a GET
		a OBJECT ENCODING a
		a MEMORY USAGE a
		a XREAD STREAMS a d 0 0
		a ZUNIONSTORE {b}z 2 {b}1 c
		a BLPOP a 1
		a ASKING
		a GET a
		a MIGRATE 127.0.0.1 PB a 0 1000
		a MIGRATE 127.0.0.1 PB b 0 1000
		a MIGRATE 127.0.0.1 PB b 1 1000
		a SSUBSCRIBE a
		a SSUBSCRIBE b c
		a SPUBLISH a m
		a SPUBLISH b m
		a SUNSUBSCRIBE a
		a PUBSUB SHARDNUMSUB a b
		a KEYS *
		a DBSIZE
		a RANDOMKEY
		a CLUSTER KEYSLOT ""
		a CLUSTER KEYSLOT {}{b}
		a CLUSTER KEYSLOT x{{b}}
		a CLUSTER KEYSLOT }{b}{c}
		a CLUSTER COUNTKEYSINSLOT 3300
		b CLUSTER COUNTKEYSINSLOT 3300
		a CLUSTER GETKEYSINSLOT 3300 10
		a CLUSTER GETKEYSINSLOT 3300 0
		b CLUSTER GETKEYSINSLOT 3300 10`,

	"one database": `
		a SET b 1
		a SELECT 0
		a SELECT 1
		a SELECT -1
		a SELECT x
		a SELECT 99999999999
		a MOVE b 1
		a MOVE b x
		a MOVE a 1
		a SWAPDB 0 0
		a SWAPDB x 1
		a COPY b {b}2
		a COPY b {b}3 DB 0
		a COPY b {b}4 DB 1
		a COPY b {b}4 DB x
		a COPY b c
		a RPUSH {b}l 2 1
		a SORT {b}l
		a SORT {b}l BY nosort
		a SORT {b}l BY w*
		a SORT_RO {b}l GET w*
		a SORT {b}l STORE c
		a SORT {b}l STORE {b}s
		a REPLICAOF NO ONE
		a SLAVEOF 127.0.0.1 PB
		a FAILOVER`,

	"replicas": `
		a SET b 1
		r GET b
		r READONLY
		~r GET b
		r GET a
		r GET x
		r SET b 2
		r MGET b c
		r FLUSHALL
		r DBSIZE
		r WATCH b
		r MULTI
		r GET b
		r EXEC
		r MULTI
		r SET b 2
		r EXEC
		r EVAL "return redis.call('get', KEYS[1])" 1 b
		r EVAL_RO "return redis.call('get', KEYS[1])" 1 b
		r EVAL "return redis.call('del', KEYS[1])" 1 b
		r EVAL "return redis.call('del', 'a')" 0
		r EVAL "#!lua\nreturn 1" 1 b
		r EVAL "#!lua flags=no-writes\nreturn redis.call('get', KEYS[1])" 1 b
		r BLPOP c 1
		r READWRITE
		r GET b
		r EVAL_RO "return 1" 1 b
		r EVAL_RO "return redis.call('get', 'b')" 0
		r READONLY
		r RESET
		r GET b
		r2 SSUBSCRIBE b
		a SPUBLISH b news
		r2 ...
		a READONLY
		a SET b 3
		a GET a`,

	"transactions": `
		a MULTI
		a SET b 1
		a SET c 1
		a EXEC
		a EXEC
		a MULTI
		a SET b 1
		a SET a 1
		a EXEC
		a MULTI
		a MGET b c
		a GET x
		a DISCARD
		a WATCH a
		a WATCH b c
		a WATCH b
		a WATCH c
		a MULTI
		a SET {b}1 1
		a DBSIZE
		a CLUSTER COUNTKEYSINSLOT 3300
		a EXEC
		a WATCH c
		a2 SET c 1
		a MULTI
		a SET b 1
		a EXEC
		a MULTI
		a SELECT 1
		a CLUSTER ADDSLOTS 1
		a PING
		a CLUSTER SETSLOT 1 STABLE
		a EXEC`,

	"scripts": `
		a EVAL "return 1" 1 a
		a EVAL "return 1" 2 b c
		a EVAL "return 1" 1 x
		a EVAL "return redis.call('set', 'c', 1)" 1 b
		a EVAL "return redis.call('get', 'a')" 0
		a EVAL "return redis.pcall('get', 'x')" 0
		a EVAL "return redis.call('mget', 'b', 'c')" 0
		a EVAL "return {redis.call('get', 'b'), redis.call('get', 'c')}" 0
		a EVAL "#!lua\nreturn redis.call('get', 'c')" 1 b
		a EVAL "#!lua\nreturn redis.call('get', 'c')" 0
		a EVAL "#!lua\nreturn {redis.call('get', 'b'), redis.call('get', 'c')}" 0
		a EVAL "#!lua flags=allow-cross-slot-keys\nreturn redis.call('get', 'c')" 1 b
		a EVAL "#!lua flags=allow-cross-slot-keys\nreturn 1" 2 b c
		a EVAL "#!lua flags=no-cluster\nreturn 1" 0
		a EVAL "return redis.call('select', 1)" 0
		a EVAL "return redis.call('cluster', 'keyslot', 'b')" 0
		a EVAL "return redis.call('cluster', 'reset')" 0
		a EVAL "return redis.call('spublish', 'a', 'm')" 0
		a FUNCTION LOAD REPLACE "#!lua name=l\nredis.register_function('get', function(_, a) return redis.call('get', a[1]) end)"
		a FCALL get 1 c c
		a FCALL get 1 b c
		a FCALL get 1 a a
		a FCALL get 0 a`,

	"an open slot": `
		a MSET {b}stays 1 {b}goes 2 {b}too 3
		a2 BLPOP {b}list 0 &
		a3 XREAD BLOCK 0 STREAMS {b}stream $ &
		a4 SSUBSCRIBE {b}channel
		a5 MULTI
		a5 MIGRATE 127.0.0.1 PB {b}too 0 5000
		a5 INCR {b}goes
		a6 MULTI
		a6 GET {b}goes
		b CLUSTER SETSLOT 3300 IMPORTING A
		a CLUSTER SETSLOT 3300 MIGRATING B
		~a CLUSTER NODES
		~b CLUSTER NODES
		a MIGRATE 127.0.0.1 PB "" 0 5000 KEYS {b}goes {b}too {b}absent
		a MIGRATE 127.0.0.1 PB {b}goes 0 5000
		a6 EXEC
		a GET {b}stays
		a GET {b}goes
		a SET {b}new 1
		a MGET {b}stays {b}goes
		a MGET {b}too {b}goes
		a EVAL "return 1" 1 {b}goes
		a EVAL "return redis.call('get', '{b}goes')" 1 {b}stays
		a WATCH {b}goes
		a SPUBLISH {b}channel m
		a4 ...
		a MULTI
		a GET {b}goes
		a EXEC
		a CLUSTER SETSLOT 3300 NODE B
		b GET {b}goes
		b ASKING
		b GET {b}goes
		b GET {b}goes
		b ASKING
		b PING
		b GET {b}goes
		b ASKING
		b NONSENSE
		b GET {b}goes
		b ASKING
		b MGET {b}goes {b}too
		b ASKING
		b MGET {b}goes {b}stays
		b ASKING
		b MGET {b}new {b}new
		b ASKING
		b EVAL "return redis.call('set', KEYS[1], 1)" 1 {b}new
		b ASKING
		b MULTI
		b GET {b}goes
		b GET {b}too
		b EXEC
		b ASKING
		b MULTI
		b GET {b}goes
		b GET {b}stays
		b EXEC
		b CLUSTER GETKEYSINSLOT 3300 10
		b DBSIZE
		a MIGRATE 127.0.0.1 PB {b}stays 0 5000
		b CLUSTER SETSLOT 3300 NODE B
		a CLUSTER SETSLOT 3300 NODE B
		a2 ...
		a3 ...
		a4 ...
		a5 EXEC
		a GET {b}stays
		b DEL {b}stays {b}goes {b}too {b}new
		~r CLUSTER SLOTS
		a CLUSTER SETSLOT 3300 IMPORTING B
		b CLUSTER SETSLOT 3300 MIGRATING A
		a CLUSTER SETSLOT 3300 NODE A
		b CLUSTER SETSLOT 3300 NODE A
		b CLUSTER SETSLOT 7365 IMPORTING A
		a CLUSTER SETSLOT 7365 MIGRATING B
		a GET c
		a CLUSTER SETSLOT 7365 STABLE
		b CLUSTER SETSLOT 7365 STABLE
		a GET c
		~r CLUSTER SLOTS`,

	"refusals": `
		a SET b 1
		a CLUSTER
		a CLUSTER NONSENSE
		a CLUSTER INFO more
		a CLUSTER COUNTKEYSINSLOT x
		a CLUSTER COUNTKEYSINSLOT 16384
		a CLUSTER GETKEYSINSLOT -1 1
		a CLUSTER GETKEYSINSLOT 1 -1
		a CLUSTER GETKEYSINSLOT 1 x
		a CLUSTER ADDSLOTS 1
		a CLUSTER ADDSLOTS 9000
		a CLUSTER ADDSLOTS 1 1
		a CLUSTER ADDSLOTS 16200 16200 x
		a CLUSTER ADDSLOTS 16200 16200
		a CLUSTER ADDSLOTS 16384
		a CLUSTER ADDSLOTSRANGE 16200 16201 16202
		a CLUSTER ADDSLOTSRANGE 16201 16200
		a CLUSTER ADDSLOTSRANGE 16200 16202 16201 16203
		a CLUSTER ADDSLOTSRANGE 16200 16201 7 5
		a CLUSTER ADDSLOTSRANGE 5 7 x 1
		a CLUSTER DELSLOTS 1 16200
		a CLUSTER DELSLOTS 1 1
		a CLUSTER DELSLOTS -1
		a CLUSTER DELSLOTSRANGE 16200 16201
		a CLUSTER DELSLOTSRANGE 1 2 3
		a CLUSTER FLUSHSLOTS
		r CLUSTER SETSLOT x STABLE
		a CLUSTER SETSLOT x STABLE
		a CLUSTER SETSLOT 1 STABLE
		a CLUSTER SETSLOT 1 STABLE A
		a CLUSTER SETSLOT 1 NONSENSE
		a CLUSTER SETSLOT 1 NODE
		a CLUSTER SETSLOT 1 NODE nobody
		a CLUSTER SETSLOT 1 NODE R
		a CLUSTER SETSLOT 1 NODE A
		a CLUSTER SETSLOT 3300 NODE B
		a CLUSTER SETSLOT 1 IMPORTING B
		a CLUSTER SETSLOT 1 MIGRATING nobody
		a CLUSTER SETSLOT 1 MIGRATING R
		a CLUSTER SETSLOT 9000 MIGRATING B
		a CLUSTER SETSLOT 9000 IMPORTING nobody
		a CLUSTER SETSLOT 9000 IMPORTING R
		a CLUSTER MEET 127.0.0.1 x
		a CLUSTER MEET 127.0.0.1 PB x
		a CLUSTER MEET 127.0.0.1 70000
		a CLUSTER MEET "no address" PB
		a CLUSTER meet 127.0.0.1 PB PB PB
		a CLUSTER FORGET A
		a CLUSTER FORGET nobody
		r CLUSTER FORGET A
		a CLUSTER REPLICATE A
		a CLUSTER REPLICATE B
		b CLUSTER REPLICATE R
		b CLUSTER REPLICATE nobody
		a CLUSTER FAILOVER
		a CLUSTER FAILOVER FORCE
		r CLUSTER FAILOVER NONSENSE
		r CLUSTER FAILOVER FORCE TAKEOVER
		a CLUSTER RESET
		a CLUSTER RESET NONSENSE
		a CLUSTER RESET SOFT HARD
		a CLUSTER SET-CONFIG-EPOCH x
		a CLUSTER SET-CONFIG-EPOCH -1
		a CLUSTER SET-CONFIG-EPOCH 5
		a CLUSTER SAVECONFIG`,
}
