package onebit.os.box;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.api.SettingsRequest;
import onebit.os.base.Failed;
import onebit.os.base.TryLater;
import org.apache.commons.lang3.StringUtils;

/** New SSH logins to a box whose settings have just changed. None shares a connection with another. */
final class FreshLogin implements Closeable {
    private static final List<String> UNSHARED = List.of("ControlPath=none", "ControlMaster=no");
    private static final String ALIAS = "the-same-box";
    private static final int TRY_AGAIN = 75;

    private final Path knownHosts;
    private final List<Ssh> routes = new ArrayList<>();
    private int attempts;

    /** The login has worked, but the box has not kept the change. */
    static final class Refused extends IOException {
        final Failed failure;

        Refused(Failed failure) {
            super(failure);
            this.failure = failure;
        }
    }

    /** Each route accepts only the host key that the box reported over the existing, trusted connection. */
    FreshLogin(Ssh old, SettingsRequest.Login login) throws IOException {
        knownHosts = Files.writeString(Files.createTempFile("1bit-os-host-", ""), ALIAS + " " + login.hostKey() + "\n");
        var pinned = new ArrayList<>(UNSHARED);
        pinned.addAll(List.of(
                "HostKeyAlias=" + ALIAS,
                "UserKnownHostsFile=\"" + knownHosts + "\"",
                "GlobalKnownHostsFile=/dev/null",
                "HostKeyAlgorithms=ssh-ed25519",
                "StrictHostKeyChecking=yes",
                "CheckHostIP=no",
                "UpdateHostKeys=no",
                "ConnectTimeout=10"));
        for (var address : addresses(old.settings(), login)) {
            var options = new ArrayList<>(pinned);
            address.ifPresent(name -> options.add("HostName=" + name));
            routes.add(new Ssh(old.host(), old.config(), options));
        }
    }

    /**
     * Where to look for the box, in turn. Empty stands for wherever the operator's ssh goes already.
     *
     * @param ssh what `ssh -G` says of the host
     */
    static List<Optional<String>> addresses(Map<String, String> ssh, SettingsRequest.Login login) {
        // The box's sshd is on port 22, so this is a forwarded port, from which the box's own address is out of reach.
        if (!ssh.getOrDefault("port", "22").equals("22")
                || ssh.getOrDefault("hostname", "").matches("localhost|127\\..*|::1")) {
            return List.of(Optional.empty());
        }
        if (login.newAddress().isPresent()) {
            return List.of(login.newAddress());
        }
        return login.mayMove()
                ? List.of(Optional.empty(), Optional.of(login.hostname() + ".local"))
                : List.of(Optional.empty());
    }

    /** One login, by the next route. Returns the route that has reached the box. */
    Ssh confirm(String plan) throws IOException {
        var route = routes.get(attempts++ % routes.size());
        confirm(route, List.of(plan));
        return route;
    }

    /** With several routes, a refused login may just have reached another machine at the box's old address. */
    boolean hasOneRoute() {
        return routes.size() == 1;
    }

    /** Confirms any pending change, connecting to the host as the operator named it. */
    static String confirmAt(Ssh host) throws IOException {
        try {
            return confirm(new Ssh(host.host(), host.config(), UNSHARED), List.of());
        } catch (Refused e) {
            throw e.failure;
        }
    }

    private static String confirm(Ssh route, List<String> plan) throws IOException {
        var said = new ArrayList<String>();
        var result = route.run(
                Stream.concat(SettingsRequest.CONFIRM_COMMAND.stream(), plan.stream())
                        .toList(),
                _ -> {},
                said::add);
        if (result.status() == 127) {
            throw new Box.HasNoAgent(route.host());
        }
        if (result.status() != 0) {
            var problem = StringUtils.substringBefore(result.errors(), "\n  fix: ");
            var fix = StringUtils.defaultIfEmpty(
                    StringUtils.substringAfter(result.errors(), "\n  fix: "), "`1bit-os box HOST logs` says more");
            if (result.status() == TRY_AGAIN) {
                throw new TryLater(problem, fix);
            }
            throw new Refused(new Failed(problem, fix));
        }
        return String.join("\n", said);
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(knownHosts);
    }
}
