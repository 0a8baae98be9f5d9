// Server-sent events: three ticks, each sent as it happens.
async function* ticks() {
  for (let tick = 1; tick <= 3; tick++) {
    yield `id: ${tick}\ndata: ${new Date().toISOString()}\n\n`;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

export default {
  fetch() {
    const body = ReadableStream.from(ticks()).pipeThrough(new TextEncoderStream());
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  },
};
