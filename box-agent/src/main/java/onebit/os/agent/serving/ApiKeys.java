package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.KeyRequest;
import onebit.os.api.Message;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failed;

/** Changes the box's default key. At boot, /usr/libexec/1bit-os/api-key puts the stored one in force. */
public final class ApiKeys {
    private final Machine machine;
    private final Path stored;
    private final Path inForce;
    private final Path next;

    public ApiKeys(Machine machine) {
        this.machine = machine;
        stored = machine.state("settings/api-key");
        inForce = machine.root().resolve(KeyInForce.PATH);
        next = inForce.resolveSibling("next");
    }

    public void addTo(Routes routes) {
        routes.on(KeyRequest.Show.class, (_, _) -> new Message(show()));
        routes.on(KeyRequest.Rotate.class, (_, _) -> new Message(rotate()));
    }

    /** The new key is never shown on the screen. It is in force when this returns. */
    private synchronized String rotate() throws IOException {
        var key = random();
        // Write the new files first, so that a full disk changes nothing.
        var staged = stored.resolveSibling(".next-api-key");
        DurableFiles.write(staged, key + "\n", DurableFiles.PRIVATE);
        prepare(key + "\n");
        // This mark keeps `install` from copying a key that this box generated to several other boxes.
        DurableFiles.write(stored.resolveSibling("api-key-is-rotated"), "", DurableFiles.PRIVATE);
        DurableFiles.delete(stored.resolveSibling("api-key-is-ours"));
        DurableFiles.rename(staged, stored);
        DurableFiles.rename(next, inForce);
        return key;
    }

    /**
     * Empties the key's file, which needs no room. Every version takes that for no key, whereas for a missing file it
     * would make a new key and show it on the screen.
     */
    public synchronized void revoke() throws IOException {
        prepare("");
        if (Files.exists(stored)) {
            Files.write(stored, new byte[0]);
            AtomicFile.flush(stored);
        } else {
            DurableFiles.write(stored, "", DurableFiles.PRIVATE);
        }
        DurableFiles.rename(next, inForce);
        DurableFiles.delete(stored.resolveSibling("api-key-is-ours"));
        DurableFiles.delete(stored.resolveSibling("api-key-is-rotated"));
    }

    /** Activates a key that was stored together with other settings. It needs no free space on the data partition. */
    public synchronized void putStoredInForce() throws IOException {
        prepare(DurableFiles.read(stored).orElse(""));
        DurableFiles.rename(next, inForce);
    }

    private void prepare(String text) throws IOException {
        DurableFiles.write(next, text, "rw-r-----");
        DurableFiles.link(machine.run("api-key"), "keys/api-key");
    }

    /** Puts a key in force that was stored just before the agent was killed. */
    public synchronized void recover() throws IOException {
        if (Files.exists(next) && DurableFiles.read(next).equals(DurableFiles.read(stored))) {
            DurableFiles.rename(next, inForce);
        }
    }

    private synchronized String show() throws IOException {
        var key = KeyInForce.read(machine.root());
        if (key.isEmpty()) {
            throw new Failed(
                    KeyInForce.problem(machine.root()).orElse("the default key is revoked"),
                    "make a new one: `1bit-os box HOST key --rotate`");
        }
        return key.orElseThrow();
    }

    public static String random() {
        return UUID.randomUUID().toString().replace("-", "");
    }
}
