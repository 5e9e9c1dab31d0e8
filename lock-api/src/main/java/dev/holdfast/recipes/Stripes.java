package dev.holdfast.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.StripedLock;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.runtime.Scheduler;
import dev.holdfast.spi.Name;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.zip.CRC32;

/** Exclusive locks named {@code <name>#<index>}. */
public final class Stripes implements StripedLock {
    private final Function<String, NameLock> locks;
    private final Scheduler scheduler;
    private final String prefix;
    private final int count;

    public Stripes(Function<String, NameLock> locks, String name, int count) {
        this.locks = locks;
        this.prefix = Name.of(name).text() + "#";
        this.count = count;
        // The last stripe has the longest name.
        this.scheduler = stripe(count - 1).scheduler();
    }

    @Override
    public int indexOf(String key) {
        CRC32 hash = new CRC32();
        hash.update(key.getBytes(UTF_8));
        return (int) (hash.getValue() % count);
    }

    @Override
    public int indexOf(Hold hold) {
        String index = hold.name().startsWith(prefix) ? hold.name().substring(prefix.length()) : "";
        if (!index.matches("0|[1-9]\\d{0,5}")) {
            throw new IllegalArgumentException(hold + " is not of a stripe of " + Name.quote(prefix));
        }
        return checked(Integer.parseInt(index));
    }

    @Override
    public DistributedLock forKey(String key) {
        return stripe(indexOf(key));
    }

    @Override
    public NameLock stripe(int index) {
        return locks.apply(prefix + checked(index));
    }

    private int checked(int index) {
        if (index < 0 || index >= count) {
            throw new IllegalArgumentException(
                    "The stripes are 0 to " + (count - 1) + ", so there is none at " + index);
        }
        return index;
    }

    @Override
    public DistributedLock any() {
        return new AnyStripe(scheduler, this, count, position -> position, List.of(prefix, count), HoldOptions.DEFAULT);
    }

    @Override
    public DistributedLock anyOf(Collection<Integer> indexes) {
        List<Integer> chosen =
                indexes.stream().map(this::checked).distinct().sorted().toList();
        if (chosen.isEmpty()) {
            throw new IllegalArgumentException("anyOf needs at least one stripe");
        }
        return new AnyStripe(scheduler, this, chosen.size(), chosen::get, List.of(prefix, chosen), HoldOptions.DEFAULT);
    }

    @Override
    public String toString() {
        return Name.quote(prefix + "*");
    }
}
