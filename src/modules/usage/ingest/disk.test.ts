import fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, expect, it } from "vitest"
import { whyDiskIsTemporary } from "./disk"

const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "usage-disk-")))
for (const folder of ["my data", "my data2"]) fs.mkdirSync(join(home, folder))
fs.symlinkSync(join(home, "my data"), join(home, "link"))
afterAll(() => fs.rmSync(home, { recursive: true }))

const mount = (point, type, root = "/") =>
  `30 28 0:27 ${root} ${point.replaceAll(" ", "\\040")} rw,relatime shared:1 - ${type} source rw\n`
const volume = join(home, "my data")
const [DISK, LAYER] = [mount("/", "ext4"), mount("/", "overlay")]
const why = (machine, folder = "my data/not/made/yet") =>
  whyDiskIsTemporary(join(home, folder), { env: {}, hasContainerFile: false, ...machine })

it.each([
  ["a server's own disk", { mounts: DISK }],
  ["a system with no list of mounts", { mounts: "" }],
  ["a container's volume", { mounts: LAYER + mount(volume, "ext4"), hasContainerFile: true }],
  [
    "a pod's network volume",
    { mounts: LAYER + mount(volume, "nfs4"), env: { KUBERNETES_SERVICE_HOST: "x" } },
  ],
  ["a disk mounted over tmpfs", { mounts: DISK + mount(volume, "tmpfs") + mount(volume, "xfs") }],
])("trusts %s", (_, machine) => {
  expect(why(machine)).toBeNull()
})

it.each([
  ["own layer", { mounts: LAYER }],
  ["own layer", { mounts: mount("/", "fuse.fuse-overlayfs") }],
  ["own layer", { mounts: mount("/", "zfs"), hasContainerFile: true }],
  ["own layer", { mounts: DISK, env: { FLY_MACHINE_ID: "1" } }],
  ["in memory", { mounts: mount(volume, "tmpfs") + DISK }],
  ["emptyDir", { mounts: LAYER + mount(volume, "ext4", "/pods/1/volumes/kubernetes.io~empty-dir/data") }],
  ["Medusa Cloud", { mounts: DISK, env: { EXECUTION_CONTEXT: "medusa-cloud" } }],
  ["Heroku", { mounts: DISK, env: { DYNO: "web.1" } }],
])("does not trust a disk, and says: %s", (reason, machine) => {
  expect(why(machine)).toContain(reason)
})

it("follows a link onto a volume, and does not take a folder with a longer name for it", () => {
  const machine = { mounts: LAYER + mount(volume, "ext4") }
  expect(why(machine, "link/journal")).toBeNull()
  expect(why(machine, "my data2/journal")).toContain("own layer")
})
