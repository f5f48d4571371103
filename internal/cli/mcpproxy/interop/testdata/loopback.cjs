// Loaded before a server, this makes it listen on a free port of the loopback address, and print that.
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.error(`port ${this.address().port}`));
};
