package control

// Arrange is how a founder divides nodes into shards.
var Arrange = arrange
