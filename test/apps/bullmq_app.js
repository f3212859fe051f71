// A BullMQ application, for ../apps_test.go, which describes its steps and jobs.
const { setTimeout: sleep } = require('node:timers/promises');
const { Queue, Worker } = require('bullmq');
const Redis = require('ioredis');

const connection = new Redis({ host: '127.0.0.1', port: Number(process.env.PORT), maxRetriesPerRequest: null });
const queue = new Queue('jobs', { connection });

async function square({ id, data, attemptsMade }) {
  await connection.rpush(`starts:${id}`, Date.now());
  if (attemptsMade < data.failures) throw new Error('not this time');
  return data.number ** 2;
}

async function outcome({ id }) {
  let state;
  while (!['completed', 'failed'].includes((state = await queue.getJobState(id)))) await sleep(20);
  const job = await queue.getJob(id);
  return `${job.attemptsMade}: ${state === 'completed' ? job.returnvalue : job.failedReason}`;
}

const steps = {
  async enqueue(jobs) {
    for (const job of jobs) {
      await connection.set(`enqueued:${job.id}`, Date.now());
      await queue.add('square', job, { jobId: job.id, delay: job.delayMs, attempts: 3, backoff: 100 });
    }
  },
  work: () => new Worker('jobs', square, { connection, autorun: false }).run(),
  async collect(jobs) {
    for (const job of jobs) console.log(await outcome(job));
  },
};

steps[process.argv[2]](JSON.parse(process.argv[3])).then(() => connection.disconnect());
