package onebit.os.agent.accounts;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import onebit.os.agent.accounts.UsageFiles.Subject;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Time;
import onebit.os.api.UsageRequest;
import onebit.os.base.IoErrors;

/** Gathers usage in memory, and stores it from a thread of its own. An idle box writes nothing. */
final class UsageLog {
    /** Requests within this time share one write. */
    private static final Duration GATHERING = Duration.ofMillis(100);

    private static final Duration AFTER_A_FAILURE = Duration.ofSeconds(10);

    private final Path root;
    private final Time time;
    private final Map<Entry, UsageCount> gathered = new ConcurrentHashMap<>();
    private final AtomicBoolean isScheduled = new AtomicBoolean();
    private final ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());

    /** Today, and any earlier day that a full disk has kept from being stored. */
    private final Map<LocalDate, UsageDay> open = new HashMap<>();

    private boolean isFailing;

    private record Entry(LocalDate day, Subject subject) {}

    UsageLog(Path root, Time time) {
        this.root = root;
        this.time = time;
    }

    void add(Accounts.Finished request) {
        var tally = new UsageCount(1, request.status() >= 400 ? 1 : 0, request.inputTokens(), request.outputTokens());
        gathered.merge(new Entry(today(), new Subject(request.key(), request.model())), tally, UsageCount::plus);
        storeAfter(GATHERING);
    }

    void close() {
        writer.shutdown();
        tryToStore();
    }

    private void storeAfter(Duration delay) {
        if (isScheduled.compareAndSet(false, true)) {
            try {
                var _ = writer.schedule(this::storeOnSchedule, delay.toMillis(), TimeUnit.MILLISECONDS);
            } catch (RejectedExecutionException _) {
                // The gateway is ending, and has stored what it had.
            }
        }
    }

    private void storeOnSchedule() {
        isScheduled.set(false);
        if (!writer.isShutdown() && !tryToStore()) {
            storeAfter(AFTER_A_FAILURE);
        }
    }

    private synchronized boolean tryToStore() {
        try {
            store();
            isFailing = false;
        } catch (IOException e) {
            if (!isFailing) {
                Journal.error("Cannot store the usage, so it waits in memory: "
                        + IoErrors.asFailure(e).problem());
            }
            isFailing = true;
        }
        return !isFailing;
    }

    synchronized void store() throws IOException {
        var days = new TreeSet<>(open.keySet());
        gathered.keySet().forEach(entry -> days.add(entry.day()));
        for (var day : days) {
            store(day);
        }
    }

    private void store(LocalDate day) throws IOException {
        var file = open.get(day);
        if (file == null) {
            deleteOldest();
            file = new UsageDay(root.resolve(UsageFiles.FOLDER).resolve(day.toString()));
            open.put(day, file);
        }
        file.add(take(day));
        if (!day.equals(today())) {
            file.sumUp();
            open.remove(day);
        }
    }

    private Map<Subject, UsageCount> take(LocalDate day) {
        var taken = new HashMap<Subject, UsageCount>();
        for (var entry : List.copyOf(gathered.keySet())) {
            var tally = entry.day().equals(day) ? gathered.remove(entry) : null;
            if (tally != null) {
                taken.merge(entry.subject(), tally, UsageCount::plus);
            }
        }
        return taken;
    }

    /** Deletes by count and size, not by date, so that a wrong clock cannot delete recent days. */
    private void deleteOldest() throws IOException {
        int count = 0;
        long bytes = 0;
        for (var file : UsageFiles.days(root).reversed()) {
            bytes += Files.size(file);
            if (++count > UsageRequest.MOST_DAYS || bytes > UsageFiles.MOST_BYTES) {
                DurableFiles.delete(file);
            }
        }
    }

    private LocalDate today() {
        return LocalDate.ofInstant(time.now(), ZoneOffset.UTC);
    }
}
