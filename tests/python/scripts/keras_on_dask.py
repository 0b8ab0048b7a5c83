"""Keras's MLP, GRU and LSTM with Adam and RMSprop, on local Dask workers."""

import itertools

from dask.distributed import Client, LocalCluster
from results import pictures, report


def train(kind, optimizer):
    import keras

    keras.utils.set_random_seed(2)
    images, labels = pictures(128, 12, 1)
    body = {
        "mlp": [keras.layers.Flatten(), keras.layers.Dense(64, "gelu"), keras.layers.LayerNormalization()],
        "gru": [keras.layers.GRU(24)],
        "lstm": [keras.layers.LSTM(24, dropout=0.1)],
    }[kind]
    model = keras.Sequential([keras.Input((12, 12)), *body, keras.layers.Dense(4)])
    model.compile(
        getattr(keras.optimizers, optimizer)(0.01),
        keras.losses.SparseCategoricalCrossentropy(True),
        metrics=["accuracy"],
    )
    history = model.fit(images[..., 0] / 128 - 0.75, labels, batch_size=16, epochs=5, verbose=0).history
    return model.get_weights(), history["accuracy"][-1]


if __name__ == "__main__":
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        jobs = {
            job: client.submit(train, *job) for job in itertools.product(("mlp", "gru", "lstm"), ("Adam", "RMSprop"))
        }
        for job, future in jobs.items():
            report(" ".join(job), *future.result())
