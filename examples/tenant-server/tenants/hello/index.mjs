let visits = 0;

export default {
  fetch(request, env) {
    const name = new URL(request.url).searchParams.get('name') ?? 'world';
    return new Response(`Hello, ${name}, from ${env.TENANT}: visit ${++visits}\n`);
  },
};
