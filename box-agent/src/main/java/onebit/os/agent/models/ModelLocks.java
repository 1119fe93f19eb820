package onebit.os.agent.models;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import onebit.os.agent.machine.Machine;
import onebit.os.api.ModelStatus;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import onebit.os.model.ModelFit;
import org.apache.commons.io.function.IOFunction;

/** One lock for each model's files, which records who is working on them. */
final class ModelLocks {
    /** An upload that makes no progress for this long is stalled. A silently dropped connection can hang for hours. */
    private static final Duration STALLED_AFTER = Duration.ofSeconds(5);

    private final Machine machine;
    private final SortedMap<String, Lock> locks = new TreeMap<>();

    enum Work {
        UPLOAD("receiving"),
        ADD("adding"),
        HASH("hashing"),
        REMOVE("removing");

        private final String doing;

        Work(String doing) {
            this.doing = doing;
        }
    }

    static final class Lock {
        private final String name;
        private final Work work;
        private final Thread thread = Thread.currentThread();
        private final AtomicLong done = new AtomicLong();
        private volatile long total;
        private volatile boolean stopped;

        private Lock(String name, Work work) {
            this.name = name;
            this.work = work;
        }

        boolean isStopped() {
            return stopped;
        }

        /** Counts the model's bytes on the box, for the status, and passes them on. */
        Progress.Meter counting(Progress.Meter shown) {
            done.set(0);
            return stoppable(bytes -> {
                done.addAndGet(bytes);
                shown.advance(bytes);
            });
        }

        /** Makes the meter throw once the work is stopped, since an interrupt does not end file reads or writes. */
        Progress.Meter stoppable(Progress.Meter meter) {
            return bytes -> {
                requireWanted();
                meter.advance(bytes);
            };
        }

        void requireWanted() {
            if (stopped) {
                throw new Failed(
                        "another command stopped the box from %s %s".formatted(work.doing, name),
                        "`1bit-os box HOST model list` shows what the box has now");
            }
        }
    }

    ModelLocks(Machine machine) {
        this.machine = machine;
    }

    /** Refuses when someone else is working on the model. */
    <T> T with(String name, Work work, IOFunction<Lock, T> action) throws IOException {
        return run(take(name, work), action);
    }

    /** First stops a transfer that is working on the model. */
    <T> T toRemove(String name, IOFunction<Lock, T> action) throws IOException {
        Lock lock;
        synchronized (this) {
            for (Lock other; (other = locks.get(name)) != null && other.work != Work.REMOVE; ) {
                stop(other);
            }
            lock = take(name, Work.REMOVE);
        }
        return run(lock, action);
    }

    void stopIfStalled(String name) throws IOException {
        var upload = find(name).filter(lock -> lock.work == Work.UPLOAD).orElse(null);
        if (upload != null) {
            long before = upload.done.get();
            machine.time().sleep(STALLED_AFTER);
            if (upload.done.get() == before) {
                stop(upload);
            }
        }
    }

    /** Refuses a model for which the disk has no room, beside all that is still on its way. */
    synchronized void reserve(Lock lock, long present, long total) throws IOException {
        requireRoom(lock.name, total - present);
        lock.total = total;
        lock.done.set(present);
    }

    synchronized void requireRoom(String name, long stillToCome) throws IOException {
        long promised = locks.values().stream()
                .filter(other -> !other.name.equals(name))
                .mapToLong(other -> Math.max(0, other.total - other.done.get()))
                .sum();
        if (stillToCome > 0) {
            ModelFit.requireDisk(name, stillToCome, Math.max(0, machine.freeSpace() - promised));
        }
    }

    synchronized List<ModelStatus.Transfer> transfers() {
        return locks.values().stream()
                .filter(lock -> lock.work == Work.UPLOAD || lock.work == Work.ADD)
                .map(lock -> new ModelStatus.Transfer(lock.name, lock.done.get(), lock.total))
                .toList();
    }

    private synchronized Optional<Lock> find(String name) {
        return Optional.ofNullable(locks.get(name));
    }

    private synchronized Lock take(String name, Work work) {
        var lock = new Lock(name, work);
        var other = locks.putIfAbsent(name, lock);
        if (other != null) {
            throw new TryLater(
                    "the box is %s %s already".formatted(other.work.doing, name),
                    "wait for that to end; `1bit-os box HOST status` and `jobs` show how far it is");
        }
        return lock;
    }

    private <T> T run(Lock lock, IOFunction<Lock, T> action) throws IOException {
        try {
            return action.apply(lock);
        } catch (IOException | Failure e) {
            lock.requireWanted();
            throw e;
        } finally {
            release(lock);
        }
    }

    private synchronized void release(Lock lock) {
        locks.remove(lock.name);
        // Clear the interrupt flag, which was meant for this work alone.
        Thread.interrupted();
        notifyAll();
    }

    private synchronized void stop(Lock lock) throws IOException {
        try {
            while (locks.containsValue(lock)) {
                lock.stopped = true;
                lock.thread.interrupt();
                wait();
            }
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        }
    }
}
