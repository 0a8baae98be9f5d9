function isPrime(number) {
  for (let divisor = 2; divisor * divisor <= number; divisor++) {
    if (number % divisor === 0) return false;
  }
  return number > 1;
}

for await (const { from, to } of env.jobs) {
  let primes = 0;
  for (let number = from; number < to; number++) {
    if (isPrime(number)) primes++;
  }
  await env.results.put(primes);
}
