package onebit.os.agent.keys;

import java.io.IOException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.ApiKeys;
import onebit.os.agent.serving.KeyInForce;
import onebit.os.api.KeyRequest;
import onebit.os.api.KeyRequest.Listed;
import onebit.os.api.Message;
import onebit.os.base.BadInput;

/** `key add`, `key list`, `key revoke`, and signing in with a one-time code. */
public final class KeyCalls {
    static final int MOST_KEYS = 1000;

    private final Machine machine;
    private final ApiKeys defaultKey;
    private final NamedKeys named;
    private final OneTimeCodes codes;

    public KeyCalls(Machine machine, ApiKeys defaultKey, OneTimeCodes codes) {
        this.codes = codes;
        this.machine = machine;
        this.defaultKey = defaultKey;
        named = new NamedKeys(machine.root());
    }

    public void addTo(Routes routes) {
        routes.on(KeyRequest.Add.class, (request, _) -> new Message(add(request.name(), request.admin())));
        routes.on(KeyRequest.ListKeys.class, (_, _) -> list());
        routes.on(KeyRequest.Revoke.class, (request, _) -> {
            codes.noteKeys();
            return new Message(revoke(request.name()));
        });
        routes.on(KeyRequest.MakeCode.class, (_, _) -> new Message(codes.forOperator()));
        routes.on(
                KeyRequest.Claim.class,
                (request, _) -> new Message(codes.redeem(request.code(), () -> add(request.name(), true))));
    }

    private synchronized String add(String name, boolean admin) throws IOException {
        var keys = named.list();
        for (var key : keys) {
            if (key.name().equalsIgnoreCase(name)) {
                throw new BadInput(
                        "the box has a key '%s' already".formatted(key.name()),
                        "choose another name, or revoke that key first; a key cannot be shown again");
            }
        }
        if (keys.size() >= MOST_KEYS) {
            throw new BadInput("a box can have %d named keys".formatted(MOST_KEYS), "revoke one first");
        }
        var today = LocalDate.ofInstant(machine.time().now(), ZoneOffset.UTC);
        var key = named.add(name, admin, today.toString());
        Journal.info("Added the %s %s.".formatted(admin ? "admin key" : "key", name));
        return key;
    }

    private List<Listed> list() throws IOException {
        var keys = new ArrayList<Listed>();
        if (KeyInForce.read(machine.root()).isPresent()) {
            keys.add(new Listed(KeyRequest.DEFAULT, false, Optional.empty()));
        }
        named.list().forEach(key -> keys.add(new Listed(key.name(), key.admin(), Optional.of(key.added()))));
        return keys;
    }

    private synchronized String revoke(String name) throws IOException {
        if (name.equals(KeyRequest.DEFAULT)) {
            defaultKey.revoke();
        } else {
            var found =
                    named.list().stream().filter(key -> key.name().equals(name)).toList();
            if (found.isEmpty()) {
                throw new BadInput("the box has no key '%s'".formatted(name), "give a name that `key list` shows");
            }
            for (var key : found) {
                DurableFiles.delete(key.file());
            }
        }
        Journal.info("Revoked the key %s.".formatted(name));
        return "Revoked %s. Answers that are running finish.".formatted(name)
                + (list().isEmpty() ? "\nNo key opens the API now; `key add` or `key --rotate` makes one." : "");
    }
}
