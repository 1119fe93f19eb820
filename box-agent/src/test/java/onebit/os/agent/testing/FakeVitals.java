package onebit.os.agent.testing;

import onebit.os.agent.boot.Vitals;

/** A box on which all works, until a test says otherwise. */
public final class FakeVitals implements Vitals {
    public volatile boolean address = true;
    public volatile int proxyStatus = 200;

    @Override
    public boolean hasAddress() {
        return address;
    }

    @Override
    public Answer askProxy(String path) {
        return new Answer(proxyStatus, "");
    }
}
