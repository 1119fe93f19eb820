package onebit.os.pins;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.TreeMap;
import java.util.function.Supplier;
import okhttp3.HttpUrl;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.HttpFault;
import onebit.os.base.Places;
import onebit.os.base.Retries;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.eclipse.jgit.api.FetchCommand;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.TransportCommand;
import org.eclipse.jgit.api.errors.GitAPIException;
import org.eclipse.jgit.api.errors.JGitInternalException;
import org.eclipse.jgit.errors.PackProtocolException;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.transport.NetRCCredentialsProvider;
import org.eclipse.jgit.transport.TagOpt;
import org.eclipse.jgit.transport.TransportHttp;
import org.eclipse.jgit.util.FS;

/** A pin's remote repository. Logins come from ~/.netrc and ~/.ssh, and nothing ever prompts. */
public record GitRemote(SourcePin pin) {
    static final int WHOLE_HISTORY = Integer.MAX_VALUE;

    private static final int PATIENCE_SECONDS = 60;
    private static final Duration SHORT_PATIENCE = Duration.ofSeconds(10);

    /** Call before any other use of JGit. */
    public static void prepareJGit() {
        // JGit would otherwise spend seconds measuring each new file system's clock.
        FS.FileStoreAttributes.setBackground(true);
        Places.variable("HOME")
                .ifPresent(home -> FS.DETECTED.setUserHome(Path.of(home).toFile()));
    }

    RemoteRefs refs() {
        prepareJGit();
        var commits = new TreeMap<String, String>();
        for (var ref : call(Git.lsRemoteRepository().setRemote(pin.url()))) {
            commits.put(
                    ref.getName(),
                    requireNonNullElse(ref.getPeeledObjectId(), ref.getObjectId())
                            .name());
        }
        return new RemoteRefs(pin, commits);
    }

    /** Lists the refs with a short timeout, for work that can do without this pin if the network drops packets. */
    RemoteRefs refsOrGiveUp() throws IOException {
        var asked = Task.start(this::refs);
        if (!asked.finishesWithin(SHORT_PATIENCE)) {
            throw new TryLater(
                            "%s: no answer in %d s".formatted(cannotFetch(), SHORT_PATIENCE.toSeconds()),
                            "check the network and run the command again")
                    .causedBy(Cause.NETWORK);
        }
        return asked.await();
    }

    /** Asked for a commit by its id, JGit's own server for local repositories refuses, and prints a stack trace. */
    boolean isLocal() {
        return pin.url().startsWith("/") || pin.url().startsWith("file:");
    }

    /** As in git, a local repository is never fetched shallow. */
    void fetch(Repository into, String refSpec, int depth) throws IOException {
        Supplier<FetchCommand> command = () -> {
            var fetch = Git.wrap(into)
                    .fetch()
                    .setRemote(pin.url())
                    .setRefSpecs(refSpec)
                    .setTagOpt(TagOpt.NO_TAGS);
            return isLocal() ? fetch : fetch.setDepth(depth);
        };
        try {
            call(command.get());
        } catch (Failed e) {
            if (ExceptionUtils.indexOfType(e, PackProtocolException.class) < 0) {
                throw e;
            }
            // With git's older protocol, JGit can fail to deepen a history when it has many commits to offer, so delete
            // the local refs and retry.
            for (var ref : into.getRefDatabase().getRefsByPrefix("refs/")) {
                var update = into.updateRef(ref.getName());
                update.setForceUpdate(true);
                update.delete();
            }
            call(command.get());
        }
    }

    private <T> T call(TransportCommand<?, T> command) {
        return call(command, pin.url(), cannotFetch(), Pins.FILE);
    }

    private String cannotFetch() {
        return "cannot fetch %s from %s".formatted(pin.name(), pin.url());
    }

    /** For any repository. {@code what} starts the message of a failure, and {@code namedIn} is where the url is from. */
    public static <T> T call(TransportCommand<?, T> command, String url, String what, String namedIn) {
        command.setTimeout(PATIENCE_SECONDS);
        try {
            var address = url.matches("(?i)https?://.*") ? HttpUrl.parse(url) : null;
            if (address == null) {
                return once(command, what, namedIn);
            }
            command.setCredentialsProvider(new NetRCCredentialsProvider());
            // Retry the whole command, not each request, so that an interrupted pack is fetched again too.
            return Retries.SHARED.call(address.uri(), () -> {
                try (var http = new GitOverHttp()) {
                    command.setTransportConfigCallback(transport -> {
                        // An insteadOf in the user's git settings may have changed the protocol.
                        if (transport instanceof TransportHttp overHttp) {
                            overHttp.setHttpConnectionFactory(http);
                        }
                    });
                    return once(command, what, namedIn);
                }
            });
        } catch (HttpFault.Blocked e) {
            throw new Failed(what + ": " + e.why(), e.fix(), e);
        } catch (IOException e) {
            throw new TryLater(what + ": " + e.getMessage(), "check the network and run the command again")
                    .causedBy(Cause.NETWORK);
        }
    }

    /** An IOException is a fault of the network or the server. */
    private static <T> T once(TransportCommand<?, T> command, String what, String namedIn) throws IOException {
        try {
            return command.call();
        } catch (GitAPIException | JGitInternalException e) {
            var fault = ExceptionUtils.throwableOfType(e, HttpFault.class);
            if (fault != null && !(fault instanceof HttpFault.Refused)) {
                throw fault;
            }
            var reason =
                    StringUtils.normalizeSpace(ExceptionUtils.getRootCause(e).getMessage());
            if (ExceptionUtils.getThrowableList(e).stream().anyMatch(GitRemote::mayPass)) {
                throw new IOException(reason, e);
            }
            throw new Failed(
                    what + ": " + reason,
                    "check its url in %s; a private repository needs a login in ~/.netrc, or a key in ~/.ssh"
                            .formatted(namedIn),
                    e);
        }
    }

    private static boolean mayPass(Throwable cause) {
        return cause instanceof SocketException
                || cause instanceof UnknownHostException
                || cause instanceof UnresolvedAddressException
                || cause instanceof InterruptedIOException;
    }
}
