import { Hono } from 'hono';
import { etag } from 'hono/etag';

const orders = new Map();
const app = new Hono();

app.post('/orders', async (c) => {
  const order = { ...(await c.req.json()), id: crypto.randomUUID() };
  orders.set(order.id, order);
  return c.json(order, 201);
});

app.get('/orders/:id', etag(), (c) => {
  const order = orders.get(c.req.param('id'));
  return order ? c.json(order) : c.notFound();
});

export default app;
