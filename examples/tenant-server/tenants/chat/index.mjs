const members = new Set();

export default {
  fetch(request) {
    if (request.headers.get('upgrade') !== 'websocket') return new Response('Connect with a WebSocket\n', { status: 426 });
    const [client, server] = Object.values(new WebSocketPair());
    server.accept();
    members.add(server);
    server.addEventListener('message', ({ data }) => members.forEach((member) => member.send(data)));
    server.addEventListener('close', () => members.delete(server));
    return new Response(null, { status: 101, webSocket: client });
  },
};
