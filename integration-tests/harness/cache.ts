import { createHash } from "node:crypto"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"

/** For what is slow to make and the same for every checkout. Safe to delete. */
export function sharedCacheDir(): string {
  const { uid } = os.userInfo()
  const dir = path.join(os.tmpdir(), `medusa-usage-cache-${uid}`)
  fs.mkdirSync(dir, { recursive: true, mode: 0o755 })
  // Programs are run from here, and anyone can make a folder in the temporary one.
  if (fs.lstatSync(dir).uid !== uid) throw new Error(`${dir} belongs to another user: set TMPDIR`)
  return dir
}

export function isCached(dir: string): boolean {
  return fs.existsSync(path.join(dir, ".complete"))
}

/** Fills a folder once, however many processes ask at the same time, and returns it. */
export async function cached(dir: string, fill: (dir: string) => Promise<unknown>): Promise<string> {
  if (isCached(dir)) return dir
  await withLock(`${dir}.lock`, async () => {
    if (isCached(dir)) return
    fs.rmSync(dir, { recursive: true, force: true })
    fs.mkdirSync(dir)
    await fill(dir)
    fs.writeFileSync(path.join(dir, ".complete"), "")
  })
  return dir
}

export async function withLock<T>(file: string, work: () => Promise<T>): Promise<T> {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  while (!tryLock(file)) await sleep(200)
  try {
    return await work()
  } finally {
    fs.rmSync(file, { force: true })
  }
}

// A symbolic link is made, with its owner's pid, in one atomic step.
function tryLock(file: string): boolean {
  try {
    fs.symlinkSync(String(process.pid), file)
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error
  }
  try {
    process.kill(Number(fs.readlinkSync(file)), 0)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESRCH") fs.unlinkSync(file)
  }
  return false
}

export function listFiles(dir: string): string[] {
  if (!fs.existsSync(dir)) return []
  return fs
    .readdirSync(dir, { recursive: true, encoding: "utf8" })
    .map((name) => path.join(dir, name))
    .filter((file) => fs.statSync(file).isFile())
    .sort()
}

/** A short hash of the files' contents and of their names within `base`. */
export function hashFiles(base: string, files: string[]): string {
  const hash = createHash("sha256")
  for (const file of files) hash.update(`${path.relative(base, file)}\0`).update(fs.readFileSync(file))
  return hash.digest("hex").slice(0, 12)
}
