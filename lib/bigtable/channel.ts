// Calls on the generated client's bare gRPC stub. The client's own methods resend writes, and cost more CPU.
import { BigtableClient } from "@google-cloud/bigtable-api/build/src/v2/bigtable_client";
import type { Client, Metadata } from "@grpc/grpc-js";
import type { Settings } from "../runtime/settings";
import { StoreError } from "../store/store";
import { clientOptions } from "./client-options";
import { credentialsError, toStoreError } from "./errors";
import { outsideDomain } from "./outside-domain";

export interface Call {
  method: "ReadRows" | "MutateRows" | "CheckAndMutateRow" | "ReadModifyWriteRow";
  request: Buffer;
  metadata: Metadata;
  timeoutMs: number;
}

const SERVICE = "/google.bigtable.v2.Bigtable/";
const asIs = (bytes: Buffer) => bytes;

export class Channel {
  private readonly options;
  private opening: Promise<Client> | undefined;
  private stub: Client | undefined;
  private isClosed = false;

  constructor(settings: Settings) {
    this.options = clientOptions(settings);
  }

  unary({ method, request, metadata, timeoutMs }: Call): Promise<Buffer> {
    return this.start(timeoutMs, (stub, deadline, resolve, reject) => {
      stub.makeUnaryRequest(SERVICE + method, asIs, asIs, request, metadata, { deadline }, (error, response) => {
        if (response === undefined) reject(toStoreError(error));
        else resolve(response);
      });
    });
  }

  /** What `onResponse` throws ends the call, and is passed on unchanged. */
  stream(call: Call, onResponse: (response: Buffer) => "stop" | undefined): Promise<"stopped" | "ended"> {
    const { method, request, metadata, timeoutMs } = call;
    return this.start(timeoutMs, (stub, deadline, resolve, reject) => {
      const stream = stub.makeServerStreamRequest(SERVICE + method, asIs, asIs, request, metadata, { deadline });
      const onData = (response: Buffer) => {
        try {
          if (onResponse(response) !== "stop") return;
          resolve("stopped");
        } catch (error) {
          reject(error);
        }
        stream.off("data", onData).cancel();
      };
      stream.on("data", onData);
      stream.on("error", (error) => reject(toStoreError(error)));
      stream.on("end", () => resolve("ended"));
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    (await this.opening?.catch(() => undefined))?.close();
  }

  private start<T>(
    timeoutMs: number,
    send: (stub: Client, deadline: number, resolve: (result: T) => void, reject: (error: unknown) => void) => void,
  ): Promise<T> {
    const deadline = Date.now() + timeoutMs;
    const sendOn = (stub: Client) =>
      new Promise<T>((resolve, reject) => {
        if (this.isClosed) reject(closedError());
        else send(stub, deadline, resolve, reject);
      });
    if (this.isClosed) return Promise.reject(closedError());
    return outsideDomain(() => (this.stub ? sendOn(this.stub) : this.openWithin(timeoutMs).then(sendOn)));
  }

  /** Finding credentials can hang, so it counts against the call's deadline. If it fails, the next call tries again. */
  private openWithin(timeoutMs: number): Promise<Client> {
    const opening = (this.opening ??= new BigtableClient(this.options).initialize().then(
      (stub) => (this.stub = stub as unknown as Client),
      (error: unknown) => {
        this.opening = undefined;
        throw credentialsError(error);
      },
    ));
    return new Promise((resolve, reject) => {
      const expire = () => reject(new StoreError("DEADLINE_EXCEEDED", "Google's client was still starting."));
      const timer = setTimeout(expire, timeoutMs);
      void opening.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}

const closedError = () => new StoreError("FAILED_PRECONDITION", "The connection to Bigtable was closed.");
