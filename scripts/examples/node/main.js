// Ebbtide from Node, with nothing but the contract: npm install && node main.js
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const contract = protoLoader.loadSync("ebbtide/v1/memory.proto", {
  includeDirs: [fileURLToPath(new URL("../../../proto", import.meta.url))],
  enums: String,
  arrays: true,
});
const { MemoryService } = grpc.loadPackageDefinition(contract).ebbtide.v1;

const address = process.env.EBBTIDE_ADDRESS ?? "127.0.0.1:7683";
const namespace = process.env.EBBTIDE_NAMESPACE ?? "node-example";
const client = new MemoryService(address, grpc.credentials.createInsecure());
const headers = new grpc.Metadata();
headers.set("authorization", `Bearer ${process.env.EBBTIDE_API_KEY}`);

const call = (method, request) =>
  promisify(client[method]).call(client, { namespace, ...request }, headers, {
    deadline: Date.now() + 60_000,
  });

try {
  for (const text of ["The build host is alder.", "The build host is birch."]) {
    const { outcome } = await call("remember", { note: { text } });
    console.log(outcome, text);
  }

  const { hits, recallId } = await call("recall", { query: "Which host builds?", limit: 3 });
  console.log("Best answer:", hits[0].memory.text);
  await call("feedback", { id: recallId, helpful: true });

  const { periods } = await call("getHistory", { id: hits[0].memory.id });
  for (const { memory } of periods) console.log(memory.state, memory.text);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  client.close();
}
